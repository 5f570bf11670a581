package checkout;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class CouponTest {
    @Test
    void tenPercentComesOff() {
        assertEquals(900, Coupon.TEN_PERCENT.apply(1000));
    }

    @Test
    void fiveComesOff() {
        assertEquals(500, Coupon.FIVE_OFF.apply(1000));
    }

    @Test
    void aCouponNeverPaysOut() {
        assertEquals(0, Coupon.FIVE_OFF.apply(300));
    }
}
