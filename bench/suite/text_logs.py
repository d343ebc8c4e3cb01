"""Logs that are lines of text. Each function gives one record."""

from suite.dice import Dice

ORDERS_HEADER = "Order ID,Created At,status,customer,email,country,product,price,quantity,discount,card,note"
FRAMEWORK_FRAMES = (
    "org.springframework.web.servlet.DispatcherServlet.doDispatch(DispatcherServlet.java",
    "org.springframework.aop.framework.ReflectiveMethodInvocation.proceed(ReflectiveMethodInvocation.java",
    "org.apache.catalina.core.ApplicationFilterChain.doFilter(ApplicationFilterChain.java",
    "java.base/java.util.concurrent.ThreadPoolExecutor$Worker.run(ThreadPoolExecutor.java",
)


def web(dice: Dice) -> str:
    request = f"{dice.pick('GET GET GET POST')} /{dice.words(3, '/')}?page={dice.randrange(50)} HTTP/1.1"
    return (
        f'{dice.address()} - {dice.person()} [{dice.stamp("%d/%b/%Y:%H:%M:%S +0000")}] "{request}" '
        f'{dice.status()} {dice.size(4000)} "https://example.com/{dice.word()}" "{dice.agent()}"'
    )


def syslog_message(dice: Dice) -> tuple[int, str]:
    pid, user = dice.randrange(300, 60000), dice.person()
    match dice.pick("sshd sshd sshd sudo cron kernel systemd systemd"):
        case "sshd":
            outcome = dice.choice(["Accepted publickey for", "Failed password for invalid user"])
            return 38, f"sshd[{pid}]: {outcome} {user} from {dice.address(0.5)} port {dice.size(9000)} ssh2"
        case "sudo":
            command = f"/usr/bin/systemctl restart {dice.word()}"
            return 85, f"sudo: {user} : TTY=pts/{pid % 9} ; PWD=/home/{user} ; USER=root ; COMMAND={command}"
        case "cron":
            return 78, f"CRON[{pid}]: ({user}) CMD (/opt/jobs/{dice.word()}.sh --quiet >/dev/null 2>&1)"
        case "kernel":
            memory = f"total-vm:{dice.size(900000)}kB, anon-rss:{dice.size(400000)}kB"
            return 3, f"kernel: Out of memory: Killed process {pid} ({dice.word()}) {memory}"
    return dice.choice([30, 30, 28, 31]), f"systemd[1]: Started session-{pid}.scope - Session of User {user}."


def syslog(dice: Dice) -> str:
    priority, message = syslog_message(dice)
    host = f"{dice.pick('web db cache build')}-{dice.randrange(40):02d}.fra.example.net"
    return f"<{priority}>{dice.stamp('%b %e %H:%M:%S')} {host} {message}"


def java_frames(dice: Dice, count: int) -> str:
    def frame() -> str:
        owner = dice.word().title() + "Service"
        own = f"com.example.shop.{owner}.{dice.word()}({owner}.java"
        return (
            f"\n\tat {own if dice.chance(0.2) else dice.choice(FRAMEWORK_FRAMES)}:{dice.randrange(20, 900)})"
        )

    return "".join(frame() for _ in range(count))


def java(dice: Dice) -> str:
    level = dice.pick("DEBUG DEBUG INFO INFO INFO INFO INFO WARN ERROR")
    record = (
        f"{dice.stamp('%Y-%m-%d %H:%M:%S')}.{dice.randrange(1000):03d} {level:>5} "
        f"[http-nio-8080-exec-{dice.randrange(200)}] [{dice.hex(16)}] "
        f"com.example.shop.{dice.word().title()}Controller - Handled {dice.word()} in {dice.size(120)} ms "
        f"orderId={dice.randrange(10**8)}" + (f" email={dice.email()}" if dice.chance(0.3) else "")
    )
    if level != "ERROR":
        return record
    thrown = dice.pick(
        "lang.IllegalStateException lang.NullPointerException util.concurrent.TimeoutException"
    )
    record += f"\njava.{thrown}: {dice.words(5)}{java_frames(dice, dice.randrange(10, 40))}"
    for _ in range(dice.randrange(3)):
        cause = dice.pick("java.sql.SQLException java.net.SocketException java.io.IOException")
        record += f"\nCaused by: {cause}: {dice.words(3)}{java_frames(dice, 5)}\n\t... 23 more"
    return record


def cdn(dice: Dice) -> str:
    extension, content_type = dice.pick(
        "jpg:image/jpeg PNG:image/png js:text/javascript css:text/css ts:video/mp2t zip:application/zip"
    ).split(":")
    url = (
        f"https://{dice.pick('img static video')}.example.com/{dice.words(2, '/')}/{dice.hex(8)}.{extension}"
    )
    if dice.chance(0.5):
        url += f"?v={dice.randrange(100)}&auth_key={dice.hex(24)}"
    referer = f"https://www.example.{dice.pick('com org')}/{dice.word()}" if dice.chance(0.7) else "-"
    return (
        f'[{dice.stamp("%d/%b/%Y:%H:%M:%S +0800")}] {dice.address()} - {dice.size(60)} "{referer}" '
        f'"GET {url}" {dice.status()} {dice.randrange(200, 900)} {dice.size(50000)} '
        f'{dice.pick("HIT HIT HIT MISS")} "{dice.agent()}" "{content_type}"'
    )


def orders(dice: Dice) -> str:
    cells = (
        f"A{dice.randrange(10**9)}",
        dice.stamp("%Y-%m-%dT%H:%M:%SZ"),
        dice.pick("paid paid paid paid shipped shipped shipped refunded draft"),
        f'"{dice.word()}, {dice.person()}"',
        dice.email().title(),
        dice.pick("US US DE FR JP BR NZ"),
        f"SKU-{dice.randrange(10**5)}|{dice.pick('home garden toys')}|{dice.words(3)}",
        f"{dice.size(4000) / 100:.2f}",
        str(dice.randrange(1, 6)),
        dice.choice(["", "", "0.1", "0.25"]),
        f"4000{dice.randrange(10**12):012d}",
        dice.choice(["", "", "leave at the door", '"gift wrap, card says ""congratulations"""']),
    )
    return ",".join(cells)


def firewall(dice: Dice) -> str:
    port, protocol, service = dice.pick(
        "443:6:HTTPS 443:6:HTTPS 443:6:HTTPS 80:6:HTTP 53:17:DNS 22:6:SSH 3389:6:RDP"
    ).split(":")
    return (
        f'{dice.stamp("date=%Y-%m-%d time=%H:%M:%S")} devname="edge-{dice.randrange(4)}" devid="FW60E{port}" '
        f'logid="0000000013" type="traffic" subtype="forward" level="notice" vd="root" '
        f'srcip={dice.address(0.7)} srcport={dice.randrange(1024, 65536)} srcintf="port1" '
        f'dstip={dice.address(0.4)} dstport={port} dstintf="wan1" sessionid={dice.randrange(10**9)} '
        f'proto={protocol} action="{dice.pick("accept accept close deny")}" policyid={dice.randrange(40)} '
        f'policyname="{dice.words(2)}" service="{service}" duration={dice.size(5)} '
        f"sentbyte={dice.size(200000)} rcvdbyte={dice.size(90000)} sentpkt={dice.size(150)}"
    )
