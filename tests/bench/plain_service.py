"""The service that a scikit-learn user would write: paho, json and k-NN over point means."""

import json
import sys

import numpy as np
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from sklearn.neighbors import KNeighborsRegressor

with np.load(sys.argv[1]) as survey:
    column = {name: number for number, name in enumerate(survey["sources"].tolist())}
    model = KNeighborsRegressor(3, weights="distance", algorithm="brute")
    model.fit(survey["means"], survey["xy_m"])


def answer(client, _data, message):
    scan = np.full((1, len(column)), -100.0)
    for source, dbm in json.loads(message.payload)["rss_dbm"].items():
        scan[0, column[source]] = dbm
    x_m, y_m = model.predict(scan)[0]
    device = message.topic.split("/")[3]
    position = {"device": device, "state": "located", "x_m": x_m, "y_m": y_m}
    client.publish(f"locant/home/devices/{device}/position", json.dumps(position), retain=True)


client = Client(CallbackAPIVersion.VERSION2)
client.on_message = answer
client.on_connect = lambda *_: client.subscribe("locant/home/collectors/+/window")
client.on_subscribe = lambda *_: client.publish("locant/home/status", "online")
client.connect("127.0.0.1", int(sys.argv[2]))
client.loop_forever()
