"""A bank of lifts, simulated tick by tick: attribute reads and writes, small methods, properties and slots."""


class Rider:
    __slots__ = ("arrived", "goal", "origin")

    def __init__(self, origin: int, goal: int, arrived: int) -> None:
        self.origin = origin
        self.goal = goal
        self.arrived = arrived


class Lift:
    capacity = 8

    def __init__(self, building: "Building") -> None:
        self.building = building
        self.floor = 0
        self.direction = 1
        self.riders: list[Rider] = []

    @property
    def is_full(self) -> bool:
        return len(self.riders) >= self.capacity

    def unload(self) -> None:
        staying = []
        for rider in self.riders:
            if rider.goal == self.floor:
                self.building.deliver(rider)
            else:
                staying.append(rider)
        self.riders = staying

    def load(self) -> None:
        queue = self.building.queues[self.floor]
        while queue and not self.is_full:
            self.riders.append(queue.pop(0))

    def move(self) -> None:
        if not 0 <= self.floor + self.direction < self.building.floors:
            self.direction = -self.direction
        self.floor += self.direction


class Building:
    def __init__(self, floors: int, lifts: int) -> None:
        self.floors = floors
        self.queues: list[list[Rider]] = [[] for _ in range(floors)]
        self.lifts = [Lift(self) for _ in range(lifts)]
        self.clock = self.delivered = self.waited = 0
        self.seed = 7

    def random_floor(self) -> int:
        self.seed = self.seed * 48271 % 2147483647
        return self.seed % self.floors

    def deliver(self, rider: Rider) -> None:
        self.delivered += 1
        self.waited += self.clock - rider.arrived

    def tick(self) -> None:
        self.clock += 1
        rider = Rider(self.random_floor(), self.random_floor(), self.clock)
        self.queues[rider.origin].append(rider)
        for lift in self.lifts:
            lift.unload()
            lift.load()
            lift.move()


tower = Building(floors=20, lifts=5)
while tower.clock < 120_000:
    tower.tick()
print(tower.delivered, tower.waited)
