package checkout;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class CartTest {
    private final Item book = new Item("Book", 2500, 400);
    private final Cart cart = new Cart();

    @Test
    void anEmptyCartCostsNothing() {
        assertEquals(0, cart.totalCents(Coupon.NONE));
    }

    @Test
    void shippingIsAdded() {
        assertEquals(2900, cart.add(book).totalCents(Coupon.NONE));
    }

    @Test
    void twoBooksShipFree() {
        assertEquals(5000, cart.add(book).add(book).totalCents(Coupon.NONE));
    }

    @Test
    void aCouponCanForfeitFreeShipping() {
        assertEquals(4900, cart.add(book).add(book).totalCents(Coupon.FIVE_OFF));
    }
}
