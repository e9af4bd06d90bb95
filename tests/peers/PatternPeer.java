import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.text.ParseException;
import java.text.SimpleDateFormat;
import java.util.Arrays;
import java.util.Base64;
import java.util.Date;
import java.util.List;
import java.util.StringJoiner;
import java.util.TimeZone;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Answers with the JDK's Pattern and SimpleDateFormat. A line holds a command, a pattern and inputs, each in
 * base64, with tabs between. The answer has a field for each input, or just "refused" for the pattern.
 */
public final class PatternPeer {
    private PatternPeer() {}

    public static void main(String[] arguments) throws IOException {
        var in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        var out = new PrintWriter(System.out, false, UTF_8);
        for (String line; (line = in.readLine()) != null; ) {
            List<String> fields = Arrays.stream(line.split("\t", -1))
                    .map(field -> new String(Base64.getDecoder().decode(field), UTF_8))
                    .toList();
            var answers = new StringJoiner("\t");
            for (String answer : answer(fields.get(0), fields.get(1), fields.subList(2, fields.size()))) {
                answers.add(Base64.getEncoder().encodeToString(answer.getBytes(UTF_8)));
            }
            out.print(answers + "\n");
        }
        out.flush();
    }

    private static List<String> answer(String command, String pattern, List<String> inputs) {
        try {
            return switch (command) {
                case "route" -> {
                    Pattern regex = Pattern.compile(pattern);
                    yield inputs.stream().skip(1).map(text -> route(regex, text, inputs.get(0))).toList();
                }
                case "members" -> List.of(members(Pattern.compile(pattern)));
                case "format" -> inputs.stream()
                        .map(millis -> inUtc(pattern).format(new Date(Long.parseLong(millis))))
                        .toList();
                case "parse" -> inputs.stream().map(text -> parse(inUtc(pattern), text)).toList();
                default -> throw new IllegalStateException("unknown command " + command);
            };
        } catch (IllegalArgumentException refusal) {
            return List.of("refused");
        }
    }

    private static String route(Pattern regex, String text, String replacement) {
        try {
            Matcher matcher = regex.matcher(text);
            return matcher.matches() + " " + matcher.replaceFirst(replacement);
        } catch (RuntimeException error) {
            return "error";
        }
    }

    /** The code points at which matching starts or stops. */
    private static String members(Pattern regex) {
        var edges = new StringJoiner(" ");
        Matcher matcher = regex.matcher("");
        boolean isInside = false;
        for (int code = 0; code <= Character.MAX_CODE_POINT; code++) {
            boolean isSurrogate = code >= Character.MIN_SURROGATE && code <= Character.MAX_SURROGATE;
            if (!isSurrogate && matcher.reset(Character.toString(code)).matches() != isInside) {
                isInside = !isInside;
                edges.add(Integer.toString(code));
            }
        }
        return edges.toString();
    }

    /** A new one for each input, since parsing a zone's name changes a format's zone. */
    private static SimpleDateFormat inUtc(String pattern) {
        var format = new SimpleDateFormat(pattern);
        format.setTimeZone(TimeZone.getTimeZone("UTC"));
        return format;
    }

    private static String parse(SimpleDateFormat format, String text) {
        try {
            return Long.toString(format.parse(text).getTime());
        } catch (ParseException | IllegalArgumentException error) {
            return "error";
        }
    }
}
