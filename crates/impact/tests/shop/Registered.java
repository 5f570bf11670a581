import java.util.Map;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;

/** Prints the mappings that Spring registers for the fixture's controllers. */
public final class Registered {
    private Registered() {}

    public static void main(String[] classes) throws ClassNotFoundException {
        try (var context = new AnnotationConfigApplicationContext()) {
            context.getEnvironment().getPropertySources()
                .addFirst(new MapPropertySource("application", Map.of("paths.export", "/export")));
            for (String name : classes) {
                context.registerBean(name, Class.forName(name), definition -> definition.setLazyInit(true));
            }
            context.registerBean(RequestMappingHandlerMapping.class);
            context.refresh();
            context.getBean(RequestMappingHandlerMapping.class).getHandlerMethods().forEach((mapping, handler) -> {
                var verbs = mapping.getMethodsCondition().getMethods().stream().map(Enum::name).toList();
                for (String verb : verbs.isEmpty() ? java.util.List.of("ANY") : verbs) {
                    for (String path : mapping.getPatternValues()) {
                        var method = handler.getMethod();
                        System.out.println(verb + " " + path + " " + method.getDeclaringClass().getName() + "." + method.getName());
                    }
                }
            });
        }
    }
}
