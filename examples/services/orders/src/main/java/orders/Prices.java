package orders;

import org.springframework.stereotype.Service;

@Service
public class Prices {
    private final ItemMapper items;

    public Prices(ItemMapper items) {
        this.items = items;
    }

    public int cents(String item, int tier) {
        int listed = items.cents(item);
        if (tier == 1) {
            return listed * 95 / 100;
        } else if (tier == 2) {
            return listed * 80 / 100;
        }
        return listed;
    }
}
