package checkout;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class ShippingTest {
    @Test
    void lightParcelsPayTheFlatRate() {
        assertEquals(400, Shipping.cents(1000, 300));
    }

    @Test
    void heavyParcelsCostMore() {
        assertEquals(1200, Shipping.cents(1000, 2500));
    }

    @Test
    void largeOrdersShipFree() {
        assertEquals(0, Shipping.cents(5000, 2500));
    }
}
