import com.ibm.mq.headers.CCSID;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UnsupportedEncodingException;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CharsetEncoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;

/**
 * Tells how the JDK converts text, and which character set IBM's client takes a CCSID for.
 *
 * <p>A request and its answer are each a list of byte strings, with four bytes of count before the
 * list and of length before each string. A request starts with a command and a character set. Java
 * strings travel as big-endian chars. An answer to "decode" or "encode" has one string for each
 * input: the offset at which a strict coder stops, or -1, and then what String's own method gives.
 */
public class CharsetPeer {
    public static void main(String[] arguments) throws IOException {
        var in = new DataInputStream(new BufferedInputStream(System.in));
        var out = new DataOutputStream(new BufferedOutputStream(System.out));
        for (byte[] count; (count = in.readNBytes(4)).length == 4; out.flush()) {
            List<byte[]> request = new ArrayList<>();
            for (int left = ByteBuffer.wrap(count).getInt(); left > 0; left--) {
                request.add(in.readNBytes(in.readInt()));
            }
            String command = new String(request.get(0), StandardCharsets.US_ASCII);
            Charset charset = Charset.forName(new String(request.get(1), StandardCharsets.US_ASCII));
            List<byte[]> inputs = request.subList(2, request.size());
            List<byte[]> answer = switch (command) {
                case "sets" -> sets();
                case "ccsids" -> ccsids();
                case "repertoire" -> List.of(repertoire(charset.newEncoder()));
                case "decode" -> decode(charset, inputs);
                case "encode" -> encode(charset, inputs);
                default -> throw new IllegalArgumentException(command);
            };
            out.writeInt(answer.size());
            for (byte[] part : answer) {
                out.writeInt(part.length);
                out.write(part);
            }
        }
    }

    static List<byte[]> sets() {
        return Charset.availableCharsets().values().stream().map(CharsetPeer::describe).toList();
    }

    /** The name, whether every character takes one byte, the CCSID or 0, and the aliases. */
    static byte[] describe(Charset charset) {
        boolean isSingleByte = charset.canEncode() && charset.newEncoder().maxBytesPerChar() == 1;
        int ccsid;
        try {
            ccsid = CCSID.getCCSID(charset.name());
        } catch (UnsupportedEncodingException none) {
            ccsid = 0;
        }
        String aliases = String.join(" ", new TreeSet<>(charset.aliases()));
        return ascii(charset.name() + " " + isSingleByte + " " + ccsid + " " + aliases);
    }

    static List<byte[]> ccsids() {
        List<byte[]> known = new ArrayList<>();
        for (int ccsid = 1; ccsid <= 0xFFFF; ccsid++) {
            try {
                known.add(ascii(ccsid + " " + Charset.forName(CCSID.getCodepage(ccsid)).name()));
            } catch (UnsupportedEncodingException | IllegalArgumentException unknown) {
                continue;
            }
        }
        return known;
    }

    /** The characters up to U+FFFF that can be encoded. */
    static byte[] repertoire(CharsetEncoder encoder) {
        var text = new StringBuilder();
        for (int unit = 0; unit <= 0xFFFF; unit++) {
            if (encoder.canEncode((char) unit)) {
                text.append((char) unit);
            }
        }
        return chars(text.toString());
    }

    static List<byte[]> decode(Charset charset, List<byte[]> inputs) {
        CharsetDecoder strict = charset.newDecoder();
        return inputs.stream().map(input -> {
            ByteBuffer bytes = ByteBuffer.wrap(input);
            CharBuffer room = CharBuffer.allocate(input.length + 2);
            boolean stops = strict.reset().decode(bytes, room, true).isError();
            return outcome(stops ? bytes.position() : -1, chars(new String(input, charset)));
        }).toList();
    }

    static List<byte[]> encode(Charset charset, List<byte[]> inputs) {
        CharsetEncoder strict = charset.newEncoder();
        return inputs.stream().map(input -> {
            String text = ByteBuffer.wrap(input).asCharBuffer().toString();
            CharBuffer chars = CharBuffer.wrap(text.toCharArray());
            ByteBuffer room = ByteBuffer.allocate(2 * input.length + 8);
            boolean stops = strict.reset().encode(chars, room, true).isError();
            return outcome(stops ? chars.position() : -1, text.getBytes(charset));
        }).toList();
    }

    static byte[] outcome(int fault, byte[] lenient) {
        return ByteBuffer.allocate(4 + lenient.length).putInt(fault).put(lenient).array();
    }

    static byte[] chars(String text) {
        ByteBuffer bytes = ByteBuffer.allocate(2 * text.length());
        bytes.asCharBuffer().put(text);
        return bytes.array();
    }

    static byte[] ascii(String text) {
        return text.getBytes(StandardCharsets.US_ASCII);
    }
}
