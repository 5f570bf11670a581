package stock.api;

public interface Stock {
    /** The days until this many of an item can be shipped. */
    int daysToShip(String item, int quantity);
}
