package peer;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.lang.reflect.Type;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import org.apache.fory.format.encoder.Encoder;
import org.apache.fory.format.encoder.Encoders;
import org.apache.fory.format.encoder.RowEncoder;
import org.apache.fory.format.row.binary.BinaryRow;
import org.apache.fory.memory.MemoryBuffer;
import org.apache.fory.memory.MemoryUtils;
import org.apache.fory.reflect.TypeRef;

/** Java values through Fory's bean, array and map encoders. Public, for Fory's generated code. */
public final class ByEncoder {
  public record UserProfile(long id, String username, String email, int[] scores) {}

  public record Line(String sku, short count, double price) {}

  public record Order(
      UserProfile buyer,
      List<Line> lines,
      Map<String, Long> tags,
      boolean active,
      byte priority,
      float discount,
      LocalDate due,
      Instant createdAt) {}

  private static final TypeRef<List<Line>> LINES = new TypeRef<>() {};
  private static final TypeRef<Map<String, Line>> LINES_BY_NAME = new TypeRef<>() {};

  private ByEncoder() {}

  static void exchange(JsonNode request, ObjectNode answer) {
    switch (request.get("name").asText()) {
      case "user_profile" -> exchangeBeans(UserProfile.class, request, answer);
      case "order" -> exchangeBeans(Order.class, request, answer);
      case "lines" -> exchangeRoots(Encoders.arrayEncoder(LINES), LINES, request, answer);
      case "lines_by_name" ->
          exchangeRoots(Encoders.mapEncoder(LINES_BY_NAME), LINES_BY_NAME, request, answer);
      default -> throw new IllegalArgumentException("no such Java type");
    }
  }

  private static <T> void exchangeBeans(Class<T> type, JsonNode request, ObjectNode answer) {
    RowEncoder<T> encoder = Encoders.bean(type);
    Peer.exchangeSchema(encoder.schema(), request, answer);
    ArrayNode written = answer.putArray("rows");
    for (JsonNode row : request.get("rows")) {
      ObjectNode object = Peer.JSON.createObjectNode();
      for (JsonNode field : request.get("fields")) {
        JsonNode value = row.get("values").get(object.size());
        object.set(field.get("name").asText(), withMapAsObject(field, value));
      }
      T bean = convert(object, type);
      byte[] bytes = Peer.bytes(row, "hex");
      BinaryRow received = new BinaryRow(encoder.schema());
      received.pointTo(MemoryUtils.wrap(bytes), 0, bytes.length);
      requireSame("row", encoder.fromRow(received), bean);
      ObjectNode ours = exchangeMessages(encoder, bean, row, "framed_hex");
      written.add(ours.put("hex", Peer.HEX.formatHex(encoder.toRow(bean).toBytes())));
    }
  }

  private static <T> void exchangeRoots(
      Encoder<T> encoder, TypeRef<T> type, JsonNode request, ObjectNode answer) {
    ArrayNode written = answer.putArray("rows");
    for (JsonNode row : request.get("rows")) {
      JsonNode value = withMapAsObject(request.get("fields").get(0), row.get("values").get(0));
      written.add(exchangeMessages(encoder, convert(value, type.getType()), row, "hex"));
    }
  }

  /** Reads and writes the byte array form, which is under {@code key}, and the streamed form. */
  private static <T> ObjectNode exchangeMessages(
      Encoder<T> encoder, T value, JsonNode row, String key) {
    requireSame(key, encoder.decode(Peer.bytes(row, key)), value);
    MemoryBuffer received = MemoryUtils.wrap(Peer.bytes(row, "streamed_hex"));
    requireSame("stream", encoder.decode(received), value);
    Peer.requireEqual("bytes left in the stream", received.remaining(), 0);

    MemoryBuffer stream = MemoryUtils.buffer(64);
    encoder.encode(stream, value);
    return Peer.JSON
        .createObjectNode()
        .put("streamed_hex", Peer.HEX.formatHex(stream.getBytes(0, stream.writerIndex())))
        .put(key, Peer.HEX.formatHex(encoder.encode(value)));
  }

  /** Jackson wants an object for a map, where the request has pairs. */
  private static JsonNode withMapAsObject(JsonNode field, JsonNode value) {
    if (value.isNull() || !field.get("type").asText().equals("map")) {
      return value;
    }
    ObjectNode object = Peer.JSON.createObjectNode();
    value.forEach(pair -> object.set(pair.get(0).asText(), pair.get(1)));
    return object;
  }

  private static <T> T convert(JsonNode value, Type type) {
    return Peer.JSON.convertValue(value, Peer.JSON.constructType(type));
  }

  /** Compares JSON trees, because records compare their arrays by identity. */
  private static void requireSame(String what, Object theirs, Object ours) {
    Peer.requireEqual(what, Peer.JSON.valueToTree(theirs), Peer.JSON.valueToTree(ours));
  }
}
