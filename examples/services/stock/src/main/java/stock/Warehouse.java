package stock;

import org.apache.dubbo.config.annotation.DubboService;
import stock.api.Stock;

@DubboService
public class Warehouse implements Stock {
    @Override
    public int daysToShip(String item, int quantity) {
        if (quantity > 100) {
            return 14;
        }
        return item.equals("piano") ? 5 : 1;
    }
}
