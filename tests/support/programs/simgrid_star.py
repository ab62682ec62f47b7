"""When SimGrid says that messages arrive on stars. JSON in and out; run by the system's Python.

Its model CM02 is plain max-min sharing, with no fitted factors. It favours a connection with a
shorter round trip, and here all are alike.
"""

import json
import sys

from simgrid import Actor, Engine, LinkInRoute, Mailbox, NetZone, this_actor

settings = "network/model:CM02", "network/crosstraffic:0", "network/TCP-gamma:0"
engine = Engine(["star", "--log=root.thres:error", *(f"--cfg={it}" for it in settings)])
zone, arrivals = NetZone.create_full_zone("stars"), {}


def link(name, bits, latency):
    return LinkInRoute(zone.create_link(name, bits / 8).set_latency(latency).seal())


def send(name, messages):
    for _, sent, size in messages:
        this_actor.sleep_until(sent)
        Mailbox.by_name(name).put(size, size)


def receive(name, star, messages):
    for number, *_ in messages:
        Mailbox.by_name(name).get()
        arrivals[star, number] = Engine.clock


stars, actors = json.load(sys.stdin), []
for index, star in enumerate(stars):
    centre = zone.create_host(f"{index}", 1).seal()
    shared = link(f"{index}", star["link"], star["latency"])
    for worker, rate in enumerate(star["worker_links"]):
        host = zone.create_host(name := f"{index}-{worker}", 1).seal()
        route = [shared, link(name, rate, 0)]
        zone.add_route(centre.netpoint, host.netpoint, None, None, route, False)
        own = [(n, *rest) for n, (to, *rest) in enumerate(star["messages"]) if to == worker]
        actors += [(name, centre, send, name, own), (name, host, receive, name, index, own)]
zone.seal()
for actor in actors:
    Actor.create(*actor)
engine.run()
print(
    json.dumps([[arrivals[i, n] for n in range(len(it["messages"]))] for i, it in enumerate(stars)])
)
