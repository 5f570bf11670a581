package brselect.shim;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;

/** The build tools come in many versions, and Surefire in its own class loader, so they are reached by name. */
public final class Reflect {
    private Reflect() {}

    /** Calls a chain of methods without arguments, private ones included. Stops at null. */
    public static Object call(Object target, String... names) throws ReflectiveOperationException {
        Object result = target;
        for (int i = 0; i < names.length && result != null; i++) {
            result = callWith(result, names[i]);
        }
        return result;
    }

    public static Object callWith(Object target, String name, Object... arguments) throws ReflectiveOperationException {
        for (Class<?> type = target.getClass(); type != null; type = type.getSuperclass()) {
            for (Method method : type.getDeclaredMethods()) {
                Object[] all = method.getName().equals(name) ? completed(method, arguments) : null;
                if (all != null && accepts(method.getParameterTypes(), all)) {
                    method.setAccessible(true);
                    return method.invoke(target, all);
                }
            }
        }
        throw new NoSuchMethodException(target.getClass().getName() + "." + name);
    }

    /** Adds an empty array for variable arguments. */
    private static Object[] completed(Method method, Object[] arguments) {
        if (!method.isVarArgs() || method.getParameterCount() != arguments.length + 1) {
            return arguments;
        }
        Object[] all = Arrays.copyOf(arguments, arguments.length + 1);
        all[arguments.length] = Array.newInstance(method.getParameterTypes()[arguments.length].getComponentType(), 0);
        return all;
    }

    private static boolean accepts(Class<?>[] parameters, Object[] arguments) {
        boolean accepts = parameters.length == arguments.length;
        for (int i = 0; accepts && i < parameters.length; i++) {
            accepts = parameters[i].isPrimitive() || parameters[i].isInstance(arguments[i]);
        }
        return accepts;
    }

    /** The instance fields, inherited ones included, by name. */
    public static Map<String, Field> fields(Object target) {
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
