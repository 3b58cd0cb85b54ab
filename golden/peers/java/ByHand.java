package peer;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.fory.format.row.ArrayData;
import org.apache.fory.format.row.Getters;
import org.apache.fory.format.row.MapData;
import org.apache.fory.format.row.binary.BinaryRow;
import org.apache.fory.format.row.binary.writer.BinaryArrayWriter;
import org.apache.fory.format.row.binary.writer.BinaryRowWriter;
import org.apache.fory.format.row.binary.writer.BinaryWriter;
import org.apache.fory.format.type.DataType;
import org.apache.fory.format.type.DataTypes;
import org.apache.fory.format.type.Field;
import org.apache.fory.format.type.Schema;
import org.apache.fory.memory.MemoryUtils;

/**
 * Rows of any schema, through Fory's getters and writers. A list or struct is held as a list of its
 * values, a map as a list of its keys and a list of its values, and binary as hex.
 */
final class ByHand {
  private ByHand() {}

  static void exchange(JsonNode request, ObjectNode answer) {
    List<Field> fields = fields(request.get("fields"));
    Schema schema = new Schema(fields);
    Peer.exchangeSchema(schema, request, answer);
    ArrayNode written = answer.putArray("rows");
    for (JsonNode row : request.get("rows")) {
      List<?> values = listOf(fields.size(), i -> parse(fields.get(i), row.get("values").get(i)));
      byte[] bytes = Peer.bytes(row, "hex");
      BinaryRow received = new BinaryRow(schema);
      // Fory 0.16 wants 8 bytes behind the start of a float, even of one that ends the row.
      byte[] roomy = Arrays.copyOf(bytes, bytes.length + Float.BYTES);
      received.pointTo(MemoryUtils.wrap(roomy), 0, bytes.length);
      Peer.requireEqual("row", readStruct(received, fields), values);

      BinaryRowWriter writer = new BinaryRowWriter(schema);
      writeStruct(writer, fields, values);
      written.addObject().put("hex", Peer.HEX.formatHex(writer.getRow().toBytes()));
    }
  }

  private static List<Field> fields(JsonNode fields) {
    List<Field> made = new ArrayList<>();
    for (JsonNode field : fields) {
      DataType type = type(field.get("type").asText(), fields(field.get("children")));
      made.add(new Field(field.get("name").asText(), type, field.get("nullable").asBoolean()));
    }
    return made;
  }

  private static DataType type(String name, List<Field> children) {
    return switch (name) {
      case "bool" -> DataTypes.bool();
      case "i8" -> DataTypes.int8();
      case "i16" -> DataTypes.int16();
      case "i32" -> DataTypes.int32();
      case "i64" -> DataTypes.int64();
      case "f32" -> DataTypes.float32();
      case "f64" -> DataTypes.float64();
      case "text" -> DataTypes.utf8();
      case "binary" -> DataTypes.binary();
      case "date" -> DataTypes.date32();
      case "timestamp" -> DataTypes.timestamp();
      case "duration" -> DataTypes.duration();
      case "list" -> DataTypes.list(children.get(0));
      case "map" -> DataTypes.map(children.get(0).type(), children.get(1).type());
      case "struct" -> DataTypes.struct(children);
      default -> throw new IllegalArgumentException(name);
    };
  }

  private static Object parse(Field field, JsonNode value) {
    if (value.isNull()) {
      return null;
    }
    List<Field> children = children(field);
    return switch (field.type().typeId()) {
      case DataTypes.TYPE_BOOL -> value.booleanValue();
      case DataTypes.TYPE_INT8 -> (byte) value.intValue();
      case DataTypes.TYPE_INT16 -> value.shortValue();
      case DataTypes.TYPE_INT32 -> value.intValue();
      case DataTypes.TYPE_INT64, DataTypes.TYPE_DURATION -> value.longValue();
      case DataTypes.TYPE_FLOAT32 -> value.floatValue();
      case DataTypes.TYPE_FLOAT64 -> value.doubleValue();
      case DataTypes.TYPE_LOCAL_DATE -> (int) LocalDate.parse(value.asText()).toEpochDay();
      case DataTypes.TYPE_TIMESTAMP -> micros(Instant.parse(value.asText()));
      case DataTypes.TYPE_LIST -> listOf(value.size(), i -> parse(children.get(0), value.get(i)));
      case DataTypes.TYPE_MAP ->
          listOf(2, k -> listOf(value.size(), i -> parse(children.get(k), value.get(i).get(k))));
      case DataTypes.TYPE_STRUCT ->
          children.stream().map(child -> parse(child, value.get(child.name()))).toList();
      default -> value.textValue();
    };
  }

  private static Object read(Getters from, int at, Field field) {
    if (from.isNullAt(at)) {
      return null;
    }
    List<Field> children = children(field);
    return switch (field.type().typeId()) {
      case DataTypes.TYPE_BOOL -> from.getBoolean(at);
      case DataTypes.TYPE_INT8 -> from.getByte(at);
      case DataTypes.TYPE_INT16 -> from.getInt16(at);
      case DataTypes.TYPE_INT32 -> from.getInt32(at);
      case DataTypes.TYPE_INT64, DataTypes.TYPE_DURATION -> from.getInt64(at);
      case DataTypes.TYPE_FLOAT32 -> from.getFloat32(at);
      case DataTypes.TYPE_FLOAT64 -> from.getFloat64(at);
      case DataTypes.TYPE_LOCAL_DATE -> from.getDate(at);
      case DataTypes.TYPE_TIMESTAMP -> from.getTimestamp(at);
      case DataTypes.TYPE_BINARY -> Peer.HEX.formatHex(from.getBinary(at));
      case DataTypes.TYPE_LIST -> readArray(from.getArray(at), children.get(0));
      case DataTypes.TYPE_MAP -> {
        MapData map = from.getMap(at);
        yield List.of(
            readArray(map.keyArray(), children.get(0)),
            readArray(map.valueArray(), children.get(1)));
      }
      case DataTypes.TYPE_STRUCT -> readStruct(from.getStruct(at), children);
      default -> from.getString(at);
    };
  }

  private static List<?> readStruct(Getters row, List<Field> fields) {
    return listOf(fields.size(), i -> read(row, i, fields.get(i)));
  }

  private static List<?> readArray(ArrayData array, Field item) {
    return listOf(array.numElements(), i -> read(array, i, item));
  }

  private static void write(BinaryWriter to, int at, Field field, Object value) {
    if (value == null) {
      to.setNullAt(at);
      return;
    }
    switch (field.type().typeId()) {
      case DataTypes.TYPE_BOOL -> to.write(at, (boolean) value);
      case DataTypes.TYPE_INT8 -> to.write(at, (byte) value);
      case DataTypes.TYPE_INT16 -> to.write(at, (short) value);
      case DataTypes.TYPE_INT32, DataTypes.TYPE_LOCAL_DATE -> to.write(at, (int) value);
      case DataTypes.TYPE_INT64, DataTypes.TYPE_DURATION, DataTypes.TYPE_TIMESTAMP ->
          to.write(at, (long) value);
      case DataTypes.TYPE_FLOAT32 -> to.write(at, (float) value);
      case DataTypes.TYPE_FLOAT64 -> to.write(at, (double) value);
      case DataTypes.TYPE_STRING -> to.write(at, (String) value);
      case DataTypes.TYPE_BINARY -> to.write(at, Peer.HEX.parseHex((String) value));
      default -> {
        int start = to.writerIndex();
        writeNested(to, field, (List<?>) value);
        to.setOffsetAndSize(at, start, to.writerIndex() - start);
      }
    }
  }

  private static void writeNested(BinaryWriter parent, Field field, List<?> values) {
    List<Field> children = children(field);
    switch (field.type().typeId()) {
      case DataTypes.TYPE_LIST -> writeArray(parent, children.get(0), values);
      case DataTypes.TYPE_MAP -> {
        int start = parent.writerIndex();
        parent.writeDirectly(0);
        writeArray(parent, children.get(0), (List<?>) values.get(0));
        parent.writeDirectly(start, parent.writerIndex() - start - Long.BYTES);
        writeArray(parent, children.get(1), (List<?>) values.get(1));
      }
      default -> writeStruct(new BinaryRowWriter(new Schema(children), parent), children, values);
    }
  }

  private static void writeStruct(BinaryRowWriter writer, List<Field> fields, List<?> values) {
    writer.reset();
    for (int i = 0; i < values.size(); i++) {
      write(writer, i, fields.get(i), values.get(i));
    }
  }

  private static void writeArray(BinaryWriter parent, Field item, List<?> values) {
    BinaryArrayWriter writer = new BinaryArrayWriter(DataTypes.arrayField("", item), parent);
    writer.reset(values.size());
    for (int i = 0; i < values.size(); i++) {
      write(writer, i, item, values.get(i));
    }
  }

  private static List<Field> children(Field field) {
    if (field.type().typeId() == DataTypes.TYPE_MAP) {
      return List.of(DataTypes.keyFieldForMap(field), DataTypes.itemFieldForMap(field));
    }
    return field.type().fields();
  }

  private static long micros(Instant instant) {
    return instant.getEpochSecond() * 1_000_000 + instant.getNano() / 1_000;
  }

  private static List<?> listOf(int size, IntFunction<Object> item) {
    return IntStream.range(0, size).mapToObj(item).toList();
  }
}
