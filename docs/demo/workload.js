// A day at a parcel depot: read the orders, route them, and write a report.
// It exercises strings, regular expressions, JSON, sorting, closures and exceptions.
var ORDERS = 1300;
var TOWNS = 60;

var seed = 2463534;
function pick(limit) {
    seed = (seed * 48271) % 2147483647;
    return seed % limit;
}

function writeOrder(number) {
    var weight = pick(50) === 0 ? "heavy" : 1 + pick(30000);
    return "order " + number + ": " + weight + " g from T" + pick(TOWNS) + " to T" + pick(TOWNS);
}

function readOrder(line) {
    var fields = /^order (\d+): (\d+) g from T(\d+) to T(\d+)$/.exec(line);
    if (!fields)
        throw new SyntaxError("cannot read " + line);
    return { number: +fields[1], grams: +fields[2], from: +fields[3], to: +fields[4] };
}

function buildRoads() {
    var roads = [];
    for (var town = 0; town < TOWNS; town++) {
        roads.push([{ to: (town + 1) % TOWNS, km: 40 }]);
        for (var i = 0; i < 3; i++)
            roads[town].push({ to: pick(TOWNS), km: 5 + pick(90) });
    }
    return roads;
}

function distancesFrom(roads, start) {
    var distances = {};
    var frontier = [{ to: start, km: 0 }];
    function visit(place) {
        distances[place.to] = place.km;
        roads[place.to].forEach(function (road) {
            if (!(road.to in distances))
                frontier.push({ to: road.to, km: place.km + road.km });
        });
    }
    while (frontier.length > 0) {
        var nearest = 0;
        for (var i = 1; i < frontier.length; i++)
            if (frontier[i].km < frontier[nearest].km)
                nearest = i;
        var place = frontier.splice(nearest, 1)[0];
        if (!(place.to in distances))
            visit(place);
    }
    return distances;
}

function runDepot() {
    var roads = buildRoads();
    var known = {};
    var orders = [];
    var refused = 0;
    for (var number = 0; number < ORDERS; number++) {
        try {
            var order = readOrder(writeOrder(number));
            known[order.from] = known[order.from] || distancesFrom(roads, order.from);
            order.km = known[order.from][order.to];
            orders.push(order);
        } catch (error) {
            refused++;
        }
    }
    orders.sort(function (a, b) { return b.km - a.km || a.number - b.number; });
    var km = JSON.parse(JSON.stringify(orders)).reduce(function (sum, order) {
        return sum + order.km;
    }, 0);
    return orders.length + " parcels went " + km + " km; " + refused + " orders were refused";
}

runDepot();
