package checkout;

public enum Coupon {
    NONE,
    TEN_PERCENT,
    FIVE_OFF;

    public int apply(int cents) {
        return switch (this) {
            case NONE -> cents;
            case TEN_PERCENT -> cents - cents / 10;
            case FIVE_OFF -> Math.max(0, cents - 500);
        };
    }
}
