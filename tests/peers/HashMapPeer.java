import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Each line is a kind of map, a size, and keys that each start with a letter for their type. The answer is
 * the number of each key's last put, in the map's order.
 */
public final class HashMapPeer {
    private HashMapPeer() {}

    public static void main(String[] arguments) throws IOException {
        BufferedReader lines = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = lines.readLine(); line != null; line = lines.readLine()) {
            String[] words = line.split(" ");
            Map<Object, Integer> map = empty(words[0], Integer.parseInt(words[1]));
            for (int i = 2; i < words.length; i++) {
                map.put(key(words[i].charAt(0), words[i].substring(1)), i - 2);
            }
            System.out.println(map.values());
        }
    }

    private static Map<Object, Integer> empty(String kind, int size) {
        return switch (kind) {
            case "default" -> new HashMap<>();
            case "capacity" -> new HashMap<>(size);
            case "linked" -> new LinkedHashMap<>();
            default -> {
                Map<Object, Integer> source = new HashMap<>();
                for (int i = 0; i < size; i++) {
                    source.put(i, i);
                }
                // Clearing keeps the table that the copy was given.
                Map<Object, Integer> copy = new HashMap<>(source);
                copy.clear();
                yield copy;
            }
        };
    }

    private static Object key(char type, String text) {
        return switch (type) {
            case 'i' -> Integer.valueOf(text);
            case 'l' -> Long.valueOf(text);
            case 'd' -> Double.valueOf(text);
            default -> text;
        };
    }
}
