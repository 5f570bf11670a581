package checkout;

import java.util.ArrayList;
import java.util.List;

public final class Cart {
    private final List<Item> items = new ArrayList<>();

    public Cart add(Item item) {
        items.add(item);
        return this;
    }

    public int totalCents(Coupon coupon) {
        if (items.isEmpty()) {
            return 0;
        }
        int goods = coupon.apply(items.stream().mapToInt(Item::cents).sum());
        return goods + Shipping.cents(goods, items.stream().mapToInt(Item::grams).sum());
    }
}
