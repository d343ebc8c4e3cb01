"""The dt_ functions against Python's datetime and zoneinfo, on seeded random times."""

import random
import re
import unittest
from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo, available_timezones

from harness import CommandTest, events_of, ndjson

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
SECOND = timedelta(seconds=1)
DIRECTIVES = "aAbBwudmyYHIpMSfjUWcxXz%"


def random_time(chance, first_year=1000, last_year=9998):
    start = datetime(chance.randint(first_year, last_year), 1, 1)
    return start + timedelta(chance.randrange(366), chance.randrange(86400), chance.randrange(10**6))


def seconds_near_a_change(chance, zone):
    """A timestamp within two hours of a clock change, if the year picked has one."""
    year = chance.choice([chance.randint(1880, 2040), chance.randint(1970, 2040), chance.randint(2037, 9000)])
    low = (datetime(year, chance.choice([1, 7]), 1, tzinfo=UTC) - EPOCH) // SECOND
    high = low + 184 * 86400
    first = datetime.fromtimestamp(low, zone).utcoffset()
    while high - low > 1:
        middle = (low + high) // 2
        if datetime.fromtimestamp(middle, zone).utcoffset() == first:
            low = middle
        else:
            high = middle
    return high + chance.choice([-1, 0, chance.randint(-7200, 7200)])


def labelled(reading, zone):
    return min((reading.replace(tzinfo=zone, fold=fold) for fold in (0, 1)), key=datetime.utcoffset)


class DatesTest(CommandTest):
    def check(self, expression, cases):
        """Each case is an event, and the result expected of it or None for a failure."""
        events = [{"case": str(number), **event} for number, (event, _) in enumerate(cases)]
        status = int(any(expected is None for _, expected in cases))
        done = self.lx("run", "-e", f"e_set('r', {expression})", stdin=ndjson(events), status=status)
        results = {int(event["case"]): event["r"] for event in events_of(done.stdout)}
        for number, (event, expected) in enumerate(cases):
            self.assertEqual(results.get(number), expected, event)

    def test_every_zone_around_its_clock_changes(self):
        chance = random.Random(1)
        conversions, labels = [], []
        for name in sorted(available_timezones() - {"localtime"}):
            zone = ZoneInfo(name)
            for _ in range(8):
                seconds = seconds_near_a_change(chance, zone)
                local = datetime.fromtimestamp(seconds, zone)
                conversions.append(({"t": str(seconds), "z": name}, local.strftime("%F %T %z %Z")))
                reading = local.replace(tzinfo=None) + chance.choice([-1800, -1, 0, 1, 1800]) * SECOND
                labels.append(({"t": str(reading), "z": name}, str(labelled(reading, zone))))
        self.check("dt_strftimestamp(v('t'), '%F %T %z %Z', v('z'))", conversions)
        self.check("dt_parse(v('t'), tz=v('z'))", labels)

    def test_writing_every_directive(self):
        chance = random.Random(2)
        form = "|".join(f"%{letter}" for letter in [*DIRECTIVES, *"GVFTDRe", "-d", "-j", "-I", "-y"])
        times = [random_time(chance) for _ in range(2000)]
        times += [datetime(year, 1, 1) + timedelta(day) for year in range(2000, 2030) for day in range(-4, 8)]
        self.check(f"dt_str(v('t'), '{form}')", [({"t": str(time)}, time.strftime(form)) for time in times])

    def test_reading_random_formats_and_damaged_text(self):
        chance = random.Random(3)
        forms = ["%G-%V-%u", "%a %V %G", "%Y %U %w", "%Y%W%a", "%d/%b/%Y:%H:%M:%S %z", "%Y%m%d%H%M%S"]
        for _ in range(300):
            letters = chance.sample(DIRECTIVES, chance.randint(1, 6))
            forms.append("".join(f"%{letter}" + chance.choice(["", "", " ", "-", "t"]) for letter in letters))
        cases = []
        for form in forms:
            for _ in range(20):
                zone = timezone(timedelta(minutes=chance.randint(-1439, 1439)))
                text = random_time(chance).replace(tzinfo=zone).strftime(form)
                if chance.random() < 0.6:
                    place = chance.randrange(len(text))
                    text = text[:place] + chance.choice(["", "", "0", "3", "9", "  "]) + text[place + 1 :]
                text = chance.choice([str, str.lower, str.upper])(text)
                try:
                    expected = str(datetime.strptime(text, form))
                except (ValueError, re.error):
                    expected = None
                cases.append(({"t": text, "f": form}, expected))
        self.check("dt_strptime(v('t'), v('f'))", cases)

    def test_spellings_without_a_format(self):
        chance = random.Random(4)
        dates = ["%Y-%m-%d", "%Y/%-m/%-d", "%m.%d.%Y", "%B %-d, %Y", "%d-%b-%Y", "%Y-%b-%d", "%a, %d %b %Y"]
        times = [" %H:%M:%S.%f", "T%H:%M:%S,%f", " %-I:%M:%S.%f %p"]
        cases = []
        for _ in range(3000):
            zone = chance.choice([None, timezone(timedelta(minutes=chance.randint(-1439, 1439)))])
            time = random_time(chance).replace(tzinfo=zone)
            form = chance.choice(dates) + chance.choice(times) + chance.choice(["%z", " %z"])
            cases.append(({"t": time.strftime(form)}, str(time)))
        self.check("dt_parse(v('t'))", cases)

    def test_the_machines_zone_settings_play_no_part(self):
        rule = "e_set('a', dt_parse(0), 'b', dt_parse(0, tz='Asia/Tokyo'))"
        done = self.lx("run", "-e", rule, stdin=b"{}\n", env={"TZ": "EST5", "TZDIR": str(self.folder)})
        self.assertEqual(
            events_of(done.stdout), [{"a": "1970-01-01 00:00:00", "b": "1970-01-01 09:00:00+09:00"}]
        )


if __name__ == "__main__":
    unittest.main()
