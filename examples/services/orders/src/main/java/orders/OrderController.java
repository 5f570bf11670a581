package orders;

import java.util.List;
import org.apache.dubbo.config.annotation.DubboReference;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import stock.api.Stock;

@RestController
@RequestMapping("/orders")
public class OrderController {
    private final Prices prices;
    private final ItemMapper items;

    @DubboReference(url = "dubbo://127.0.0.1:${STOCK_PORT:20880}", check = false, timeout = 30_000)
    private Stock stock;

    public OrderController(Prices prices, ItemMapper items) {
        this.prices = prices;
        this.items = items;
    }

    @GetMapping("/items")
    public List<String> items() {
        return items.names();
    }

    @GetMapping("/price/{item}")
    public int price(@PathVariable String item, @RequestParam int tier) {
        return prices.cents(item, tier);
    }

    @GetMapping("/gift/{item}")
    public int gift(@PathVariable String item) {
        return prices.cents(item, 1) + 300;
    }

    @GetMapping("/delivery/{item}")
    public int delivery(@PathVariable String item, @RequestParam int quantity) {
        return stock.daysToShip(item, quantity) + 2;
    }
}
