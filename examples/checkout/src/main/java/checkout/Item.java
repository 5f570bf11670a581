package checkout;

public record Item(String name, int cents, int grams) {}
