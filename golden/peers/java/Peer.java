package peer;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import java.io.IOException;
import java.util.HexFormat;
import java.util.Objects;
import org.apache.fory.format.type.DataTypes;
import org.apache.fory.format.type.Schema;
import org.apache.fory.format.type.SchemaEncoder;
import org.apache.fory.logging.LoggerFactory;

/** Exchanges rows with tupleview through fory-format. ../README.md describes the messages. */
public final class Peer {
  static final ObjectMapper JSON =
      new ObjectMapper()
          .registerModule(new JavaTimeModule())
          .setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE);
  static final HexFormat HEX = HexFormat.of();

  private Peer() {}

  public static void main(String[] args) throws IOException {
    // Fory logs to standard output, which is for our answer alone.
    LoggerFactory.disableLogging();
    ArrayNode answers = JSON.createArrayNode();
    for (JsonNode request : JSON.readTree(System.in)) {
      try {
        if (request.get("kind").asText().equals("schema")) {
          ByHand.exchange(request, answers.addObject());
        } else {
          ByEncoder.exchange(request, answers.addObject());
        }
      } catch (RuntimeException error) {
        throw new IllegalStateException("in case " + request.get("name"), error);
      }
    }
    JSON.writeValue(System.out, answers);
  }

  static void exchangeSchema(Schema schema, JsonNode request, ObjectNode answer) {
    requireEqual("schema", SchemaEncoder.fromBytes(bytes(request, "schema_hex")), schema);
    answer.put("schema_hex", HEX.formatHex(SchemaEncoder.toBytes(schema)));
    answer.put("schema_hash", Long.toString(DataTypes.computeSchemaHash(schema)));
  }

  static byte[] bytes(JsonNode object, String key) {
    return HEX.parseHex(object.get(key).asText());
  }

  static void requireEqual(String what, Object theirs, Object ours) {
    if (!Objects.equals(theirs, ours)) {
      throw new IllegalStateException(what + ": tupleview has " + theirs + ", Java has " + ours);
    }
  }
}
