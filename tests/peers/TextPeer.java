import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.math.BigDecimal;
import java.util.Base64;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.Values;

/** Prints and parses with the JDK and with Connect's Values. A line is a verb, a blank and base64 of a text. */
public final class TextPeer {
    private TextPeer() {}

    public static void main(String[] arguments) throws IOException {
        BufferedReader questions = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        Writer answers = new BufferedWriter(new OutputStreamWriter(System.out, UTF_8));
        for (String line = questions.readLine(); line != null; line = questions.readLine()) {
            String[] parts = line.split(" ", 2);
            String answer;
            try {
                answer = answer(parts[0], new String(Base64.getDecoder().decode(parts[1]), UTF_8));
            } catch (NumberFormatException refusal) {
                answer = "refused";
            }
            answers.write(answer.replace("\n", "<LF>") + "\n");
        }
        answers.flush();
    }

    private static String answer(String verb, String text) {
        return switch (verb) {
            case "double" -> Double.toString(Double.longBitsToDouble(Long.parseUnsignedLong(text)));
            case "float" -> Float.toString(Float.intBitsToFloat(Integer.parseUnsignedInt(text)));
            case "parseLong" -> Long.toString(Long.parseLong(text));
            case "parseDouble" -> Long.toHexString(Double.doubleToLongBits(Double.parseDouble(text)));
            case "parseFloat" -> Integer.toHexString(Float.floatToIntBits(Float.parseFloat(text)));
            case "decimal" -> conversions(new BigDecimal(text));
            case "date" -> texts(new Date(Long.parseLong(text)));
            case "infer" -> inferred(Values.parseString(text));
            default -> throw new IllegalStateException("unknown verb " + verb);
        };
    }

    private static String conversions(BigDecimal decimal) {
        // Past this, the JDK works out the whole power of ten.
        boolean quick = Math.abs((long) decimal.scale()) <= 5000;
        return decimal + " " + decimal.scale() + " " + decimal.doubleValue() + " " + decimal.floatValue()
                + (quick ? " " + decimal.longValue() : "");
    }

    private static String texts(Object value) {
        return value + " | " + Values.convertToString(null, value);
    }

    private static String inferred(SchemaAndValue parsed) {
        if (parsed == null) {
            return "none";
        }
        return describe(parsed.schema()) + " | " + typed(parsed.value()) + " | " + texts(parsed.value());
    }

    private static String describe(Schema schema) {
        if (schema == null) {
            return "none";
        }
        String inner = switch (schema.type()) {
            case ARRAY -> describe(schema.valueSchema());
            case MAP -> describe(schema.keySchema()) + "," + describe(schema.valueSchema());
            default -> schema.name() == null ? "" : schema.name() + schema.version();
        };
        String parameters = schema.parameters() == null ? "{}" : schema.parameters().toString();
        return schema.type().getName() + (schema.isOptional() ? "?" : "") + "(" + inner + ")" + parameters;
    }

    private static String typed(Object value) {
        if (value instanceof List<?> list) {
            return list.stream().map(TextPeer::typed).collect(Collectors.joining(",", "[", "]"));
        }
        if (value instanceof Map<?, ?> map) {
            return map.entrySet().stream()
                    .map(entry -> typed(entry.getKey()) + ":" + typed(entry.getValue()))
                    .collect(Collectors.joining(",", "{", "}"));
        }
        if (value instanceof Date date) {
            return Long.toString(date.getTime());
        }
        return value == null ? "null" : value.getClass().getSimpleName();
    }
}
