package brselect.maven;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Map;
import java.util.TreeMap;

/** Surefire lives in its own class loader, and in many versions, so it is reached by name. */
final class Reflect {
    private Reflect() {}

    /** Calls a chain of methods without arguments, private ones included. Stops at null. */
    static Object call(Object target, String... names) throws ReflectiveOperationException {
        Object result = target;
        for (int i = 0; i < names.length && result != null; i++) {
            result = method(result, names[i], 0).invoke(result);
        }
        return result;
    }

    static Object callWith(Object target, String name, Object... arguments) throws ReflectiveOperationException {
        return method(target, name, arguments.length).invoke(target, arguments);
    }

    private static Method method(Object target, String name, int arity) throws NoSuchMethodException {
        for (Class<?> type = target.getClass(); type != null; type = type.getSuperclass()) {
            for (Method method : type.getDeclaredMethods()) {
                if (method.getName().equals(name) && method.getParameterCount() == arity) {
                    method.setAccessible(true);
                    return method;
                }
            }
        }
        throw new NoSuchMethodException(target.getClass().getName() + "." + name);
    }

    /** The instance fields, inherited ones included, by name. */
    static Map<String, Field> fields(Object target) {
        Map<String, Field> fields = new TreeMap<>();
        for (Class<?> type = target.getClass(); type != null; type = type.getSuperclass()) {
            for (Field field : type.getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers())) {
                    field.setAccessible(true);
                    fields.putIfAbsent(field.getName(), field);
                }
            }
        }
        return fields;
    }
}
