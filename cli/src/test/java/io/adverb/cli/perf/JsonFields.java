package io.adverb.cli.perf;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;

/** Reads the flat object that {@code --json} prints, and insists that nothing else was printed. */
final class JsonFields {
    private static final String FIELD = "\"(\\w+)\": (null|true|false|\\d+(?:\\.\\d+)?|\"[^\"]*\")";

    private JsonFields() {}

    static Map<String, String> parse(String text) {
        assertThat(text).matches("\\{" + FIELD + "(, " + FIELD + ")*}\n");
        Map<String, String> fields = new LinkedHashMap<>();
        Pattern.compile(FIELD).matcher(text).results().forEach(field -> fields.put(field.group(1), field.group(2)));
        return fields;
    }

    static double number(Map<String, String> fields, String name) {
        return Double.parseDouble(fields.get(name));
    }
}
