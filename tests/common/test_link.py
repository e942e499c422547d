import pytest

from locant_common.broker import broker_from
from locant_common.errors import LocantError
from locant_common.link import Link, Message
from locant_common.messages import MAX_MESSAGE_BYTES
from tests.support import Mosquitto, wait_for


def test_it_subscribes_again_after_a_broker_restart(mosquitto):
    link = Link(broker_from(mosquitto.url), subscriptions=["in"])
    link.connect()
    mosquitto.kill()
    wait_for(lambda: link.poll(0.01) or not link.connected)
    assert link.publish("out", b"lost") is None
    mosquitto.start()
    mosquitto.client().publish("in", "hello", retain=True)
    assert wait_for(lambda: link.poll(0.01))[0][:2] == ("in", b"hello")
    link.close()


def test_a_clean_goodbye_still_publishes_the_will(mosquitto):
    peer = mosquitto.client("status")
    link = Link(broker_from(mosquitto.url), will=Message("status", b"offline", True))
    link.connect()
    link.close()
    assert peer.next().payload == b"offline"


def test_a_refused_login_is_named(tmp_path):
    with (
        Mosquitto(tmp_path, "allow_anonymous false") as broker,
        pytest.raises(LocantError, match="refused the login"),
    ):
        Link(broker_from(broker.url)).connect()


def test_a_message_over_the_limit_is_held_back_and_named(mosquitto, caplog):
    peer, link = mosquitto.client("#"), Link(broker_from(mosquitto.url))
    link.connect()
    link.publish_all([Message("large", bytes(MAX_MESSAGE_BYTES + 1)), Message("small", b"")])
    link.close()
    assert peer.next().topic == "small"
    assert "Not sending large" in caplog.text
