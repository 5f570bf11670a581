package checkout;

public final class Shipping {
    private static final int FREE_FROM_CENTS = 5000;
    private static final int HEAVY_FROM_GRAMS = 2000;

    private Shipping() {}

    /** What it costs to send goods of this value and weight. */
    public static int cents(int goodsCents, int grams) {
        if (goodsCents >= FREE_FROM_CENTS) {
            return 0;
        }
        if (grams >= HEAVY_FROM_GRAMS) {
            return 1200;
        }
        return 400;
    }
}
