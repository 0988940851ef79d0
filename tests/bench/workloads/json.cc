/* Drives nlohmann's JSON library: each batch of orders is parsed, edited, diffed, patched and
 * sent through CBOR. The argument is the number of batches. */
#include <cstdio>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <string>

using nlohmann::json;

static std::string orders_text(unsigned seed)
{
    std::string text = "[";
    for (int order = 0; order < 4; order++) {
        seed = seed * 69069 + 1;
        char line[256];
        snprintf(line, sizeof line,
                 R"(%s{"id": %u, "customer": {"name": "Zo\u00eb %x", "member": %s}, "items": [)",
                 order ? "," : "", seed >> 12, seed, seed & 256 ? "true" : "false");
        text += line;
        for (unsigned item = 0; item <= (seed >> 20) % 4; item++) {
            snprintf(line, sizeof line, R"(%s{"count": %u, "price": %u.%02u, "note": null})",
                     item ? "," : "", item + 1, seed % 500, (seed >> item) % 100);
            text += line;
        }
        text += "]}";
    }
    return text + "]";
}

static json with_totals(json orders)
{
    for (json &order : orders) {
        double total = 0;
        for (json &item : order["items"]) {
            total += item["count"].get<int>() * item["price"].get<double>();
            item.erase("note");
        }
        order["total"] = total;
    }
    return orders;
}

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape): a throw should end the run.
{
    long batches = argc > 1 ? strtol(argv[1], nullptr, 10) : 1;
    size_t written = 0;
    for (long batch = 0; batch < batches; batch++) {
        json orders = json::parse(orders_text(batch * 2654435761U));
        json edited = with_totals(orders);
        if (json::from_cbor(json::to_cbor(orders.patch(json::diff(orders, edited)))) != edited)
            return 1;
        written += edited.dump(2).size();
    }
    printf("%zu\n", written);
    return 0;
}
