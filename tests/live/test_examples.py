"""Each example passes on its real system, and fails when that is made to differ from the model."""

import pytest

PYTHON = "python adapter.py"
REDIS = "redis-server --bind 127.0.0.1 --port PORT --save '' "
BROKER = "listener PORT 127.0.0.1\nallow_anonymous true\nset_tcp_nodelay true\n"


def test_orders(project):
    project.copy("orders")
    project.start("ORDERS_PORT", "python server.py PORT")
    project.passes("orders.yaml", PYTHON, "--jobs 2 --explore --budget 400")
    project.succeed("traipse generate orders.yaml -o test_orders.py")
    assert "2 passed" in project.succeed("python -m pytest")


@pytest.mark.parametrize(
    ("old", "new", "reproduction"),
    [
        ("if key in self.keys:", "if False:", "sign_in create create_again"),
        ("del orders[order]", "pass", "sign_in create delete get_deleted"),
        ("del sessions[token]", "pass", "sign_in create delete sign_out list_expired"),
        ("return 200, self.keys[key]", 'return 200, self.keys[key] | {"id": "other"}', "sign_in create create_again"),
    ],
)
def test_orders_with_a_fault(project, old, new, reproduction):
    project.copy("orders")
    project.change("server.py", old, new)
    project.start("ORDERS_PORT", "python server.py PORT")
    assert project.reproductions("orders.yaml", PYTHON) == [reproduction]
    project.succeed("traipse generate orders.yaml -o test_orders.py")
    assert f"`{reproduction.split()[-1]}` should" in project.call("python -m pytest").stdout


def test_redis(project):
    project.copy("redis")
    project.start("REDIS_PORT", REDIS)
    project.passes("redis.yaml", PYTHON)
    project.write("conftest.py", "import pytest\nfrom adapter import Key\nadapter = pytest.fixture(lambda: Key())")
    project.succeed("traipse generate redis.yaml -o test_redis.py")
    project.succeed("python -m pytest")


def test_redis_that_expires_in_seconds(project):
    project.copy("redis")
    project.start("REDIS_PORT", REDIS + "--rename-command PEXPIRE '' --rename-command EXPIRE PEXPIRE")
    found = project.reproductions("redis.yaml", PYTHON, "--jobs 2")
    assert found == ["first_count expire expired", "first_count expire ttl_left"]


def test_mosquitto(project):
    project.copy("mosquitto")
    project.start("MQTT_PORT", "mosquitto -c server.conf", BROKER)
    project.passes("mqtt.yaml", PYTHON, "--explore --budget 400")


def test_mosquitto_that_withholds_wills(project):
    project.copy("mosquitto")
    project.write("acl", "topic readwrite traipse/+/echo\ntopic readwrite traipse/+/sensor/reading\n")
    project.start("MQTT_PORT", "mosquitto -c server.conf", BROKER + "acl_file acl\nuser root\n")
    [found] = project.reproductions("mqtt.yaml", PYTHON)
    assert found in ("connect subscribe@online crash_heard", "subscribe@offline connect crash_heard")


def test_shop(project):
    project.copy("shop")
    project.start("SHOP_URL", "python -m http.server PORT --bind 127.0.0.1")
    project.passes("shop.yaml", "node run.mjs")
    project.succeed("traipse generate shop.yaml -o shop.spec.mjs")
    assert "1 passed" in project.succeed("node_modules/.bin/playwright test")

    project.change("index.html", "sum >= 34", "sum >= 4")
    assert project.reproductions("shop.yaml", "node run.mjs") == ["add with_postage"]
    assert "`with_postage` should return total" in project.call("node_modules/.bin/playwright test").stdout
