"""Logs that are NDJSON. Each function gives one record."""

import time

from suite.dice import Dice, compact

CUSTOMERS = 100_000
ADDRESSES = (
    "北京市朝阳区 上海市浦东新区 浙江省杭州市西湖区 "
    "广东省深圳市南山区 四川省成都市金堂县 广西壮族自治区南宁市青秀区"
)
SENTENCES = (
    "我上周买的商品到现在还没有收到，快递信息三天没有更新了。",
    "收到的东西和图片上的颜色不一样，我想申请退货。",
    "请问这个型号什么时候补货？可以先预订吗？",
    "麻烦帮我重新开一张发票，抬头写错了。",
    "已经联系过两次了还没有人处理，再不解决我就要投诉！",
    "包装完好，安装师傅也很专业，谢谢你们。",
    "优惠券在结算的时候不能使用，页面一直提示系统繁忙。",
)


def request_fields(dice: Dice) -> dict[str, str]:
    return {
        "__time__": str(int(dice.tick())),
        "trace": dice.hex(16),
        "client": dice.address(),
        "customer": f"c{dice.randrange(CUSTOMERS)}",
        "method": dice.pick("GET GET GET POST"),
        "path": f"/{dice.words(2, '/')}",
        "query": f"item={dice.randrange(10**6)}&from={dice.word()}&lang={dice.pick('en de zh')}",
        "status": dice.status(),
        "millis": str(dice.size(80)),
        "agent": dice.agent(),
    }


def requests(dice: Dice) -> str:
    return compact(request_fields(dice))


def wrapped(dice: Dice) -> str:
    return compact({"pod": f"api-{dice.hex(5)}", "line": compact(request_fields(dice))})


def pod(dice: Dice, name: str) -> dict[str, object]:
    containers = [
        {
            "name": dice.word(),
            "image": f"images.example.com/{dice.word()}:1.{dice.randrange(30)}",
            "env": [{"name": dice.word().upper(), "value": dice.hex(8)} for _ in range(4)],
            "resources": {"limits": {"cpu": "500m", "memory": "256Mi"}},
            "securityContext": {"privileged": dice.chance(0.1), "runAsUser": 1000},
        }
        for _ in range(dice.randrange(1, 4))
    ]
    return {
        "kind": "Pod",
        "metadata": {"name": name, "labels": {"app": dice.word(), "tier": "backend"}},
        "spec": {"containers": containers, "nodeName": f"node-{dice.randrange(50)}"},
    }


def audit(dice: Dice) -> str:
    def timestamp(moment: float) -> str:
        return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(moment)) + f".{int(moment % 1 * 1e6):06d}Z"

    verb, space, name = dice.pick("get get list watch create delete"), dice.word(), dice.words(2, "-")
    resource = "pods" if verb == "create" else dice.pick("pods configmaps secrets services")
    user = dice.email() if dice.chance(0.2) else f"system:serviceaccount:{space}:default"
    is_allowed, received = dice.chance(0.95), dice.tick()
    event: dict[str, object] = {
        "kind": "Event",
        "apiVersion": "audit.k8s.io/v1",
        "level": "Request",
        "auditID": dice.uuid(),
        "stage": "RequestReceived" if dice.chance(0.1) else "ResponseComplete",
        "requestURI": "/readyz" if dice.chance(0.05) else f"/api/v1/namespaces/{space}/{resource}/{name}",
        "verb": verb,
        "user": {"username": user, "uid": dice.uuid(), "groups": [space, "system:authenticated"]},
        "sourceIPs": [dice.address(0.9)],
        "userAgent": f"{dice.pick('kubectl kubelet helm')}/v1.29.{dice.randrange(9)} (linux/amd64)",
        "objectRef": {"resource": resource, "namespace": space, "name": name, "apiVersion": "v1"},
        "responseStatus": {"metadata": {}, "code": 200 if is_allowed else 403},
        **({"requestObject": pod(dice, name)} if verb == "create" else {}),
        "requestReceivedTimestamp": timestamp(received),
        "stageTimestamp": timestamp(received + dice.size(8000) / 1e6),
        "annotations": {
            "authorization.k8s.io/decision": "allow" if is_allowed else "forbid",
            "authorization.k8s.io/reason": f'RBAC: checked against RoleBinding "{space}-edit"',
        },
    }
    return compact(event)


def chinese(dice: Dice) -> str:
    sentences = dice.sample(SENTENCES, dice.randrange(1, 4))
    for share, sentence in (
        (0.6, f"订单号：{dice.randrange(10**14, 10**15)}，一共{dice.size(50000) / 100}元。"),
        (0.5, f"我的电话是13{dice.randrange(10**9):09d}，请尽快回电。"),
        (0.1, f"身份证号110101199003{dice.randrange(10, 29)}{dice.randrange(1000):03d}X。"),
        (0.02, "测试工单，请忽略。"),
    ):
        if dice.chance(share):
            sentences.append(sentence)
    event = {
        "时间": dice.stamp("%Y年%m月%d日 %H时%M分%S秒"),
        "客户": dice.pick("王 李 张 刘 陈") + dice.pick("伟 芳 秀英 建国 静"),
        "渠道": dice.pick("电话 网页 小程序"),
        "地址": f"{dice.pick(ADDRESSES)}{dice.pick('人民 中山 建设')}路{dice.randrange(1, 900)}号",
        "内容": "".join(sentences),
        "备注": f"会员等级：{dice.pick('普通 黄金 钻石')}；坐席：{dice.randrange(100, 999)}；"
        f"满意度：{dice.pick('高 中 低')}",
    }
    return compact(event)


def tiny(dice: Dice) -> str:
    device = f"{dice.pick('t t h h p x')}{dice.randrange(10000):04d}"
    return compact({"t": int(dice.tick()), "d": device, "v": dice.randrange(-20, 1000)})


def large(dice: Dice) -> str:
    items = [
        {
            "sku": f"SKU-{dice.randrange(10**6)}",
            "title": dice.words(4),
            "description": dice.words(18),
            "price": dice.size(3000) / 100,
            "stock": dice.randrange(20),
            "seller": {"id": dice.randrange(10**4), "contact": dice.email()},
        }
        for _ in range(205)
    ]
    data = {"page": dice.randrange(40), "total": dice.size(9000), "items": items, "cursor": dice.hex(24)}
    body = {"code": "OK", "data": data} | ({"access_token": dice.hex(32)} if dice.chance(0.05) else {})
    event = {
        "__time__": int(dice.tick()),
        "path": f"/{dice.pick('v1 v1 v2 v2 v2 v2 v2 internal')}/shops/{dice.randrange(10**4)}/items",
        "status": int(dice.status()),
        "headers": {"content-type": "application/json", "x-request-id": dice.uuid(), "server": "gateway"},
        "body": compact(body),
    }
    return compact(event)


def checkout(dice: Dice) -> str:
    items = [
        {
            "sku": f"SKU-{dice.randrange(10**6)}",
            "name": dice.words(3),
            "department": dice.pick("BK EL HM TY"),
            "price": dice.size(4000) / 100,
            "quantity": dice.randrange(1, 4),
            "tags": dice.sample(["sale", "new", "bulky", "fragile"], dice.randrange(3)),
        }
        for _ in range(dice.randrange(1, 5))
    ]
    record = {
        "timestamp": int(dice.tick() * 1000),
        "event": dice.pick("checkout checkout add_to_cart add_to_cart view_cart"),
        "session": dice.uuid(),
        "user": {"id": dice.randrange(10**7), "email": dice.email(), "tier": dice.pick("new silver gold")},
        "context": {
            "app": {"version": f"5.{dice.randrange(20)}.0", "locale": dice.pick("en-US de-DE ja-JP")},
            "device": {"os": dice.pick("ios android"), "screen_width": 390, "screen_height": 844},
        },
        "cart": {"coupon": dice.word().upper() if dice.chance(0.3) else None, "items": items},
    }
    return compact({"stream": "stdout", "pod": f"shop-{dice.hex(5)}", "log": compact(record)})
