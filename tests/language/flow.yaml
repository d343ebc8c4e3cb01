# Conditions, flow control, the order of output, and how events fail.
- name: and and or give the deciding operand, and stop early
  rule: |
    e_set("a", v("empty") or "none", "b", v("x") and v("missing"), "c", v("x") or ct_int("oops"))
    e_set("d", op_coalesce(v("missing"), v("empty"), ct_int("oops")))
    e_set("e", [not v("x"), op_and(v("x"), 5), op_or(v("missing"), 0)])
  input: {empty: "", x: x}
  output: {empty: "", x: x, a: none, c: x, d: "", e: [false, true, false]}

- name: comparisons chain
  rule: e_keep(1 < ct_int(v("n")) <= 3 != 4)
  input: [{n: 1}, {n: 3}, {n: 4}]
  output: [{n: 3}]

- name: a field never equals a number
  rule: e_set("same", v("n") == 1)
  input: {n: 1}
  output: {n: 1, same: false}

- name: a field cannot be ordered against a number
  rule: e_keep(v("n") > 0)
  input: {n: 1}
  failures: op_gt

- name: not, and and or nest
  rule: e_if(not (v("a") and v("b")) and (v("a") or v("b")), DROP)
  input: &mixed [{a: 1}, {b: 1}, {a: 1, b: 1}, {c: 1}]
  output: [{a: 1, b: 1}, {c: 1}]

- name: and binds tighter than or
  rule: e_if(v("a") and not v("b") or v("c"), DROP)
  input: *mixed
  output: [{b: 1}, {a: 1, b: 1}]

- name: e_switch takes the first true condition
  rule: e_switch(v("a"), e_set("r", 1), v("b"), e_set("r", 2), default=e_set("r", 3))
  input: [{a: 1, b: 1}, {b: 1}, {}]
  output: [{a: 1, b: 1, r: 1}, {b: 1, r: 2}, {r: 3}]

- name: e_if tries every pair, on the event as it is by then
  rule: e_if(True, e_set("a", 1), v("a"), e_set("b", 2))
  input: {}
  output: {a: 1, b: 2}

- name: an event that has been sent goes no further
  rule: |
    e_if(v("a"), e_compose(e_output("t"), e_set("x", 1)))
    e_set("y", 1)
  input: [{a: 1}, {}]
  output: [{y: 1}]
  targets:
    t: [{a: 1}]

- name: split events finish one by one
  rule: |
    e_coutput()
    e_if(v("k"), e_split("k", sep=";"))
    e_coutput(topic="c")
    e_split("k")
  input: [{k: "1,2;3"}, {}]
  output:
    - {k: "1,2;3"}
    - {k: "1,2", __topic__: c}
    - {k: 1}
    - {k: 2}
    - {k: 3, __topic__: c}
    - {k: 3}
    - {}
    - {__topic__: c}
    - {}

- name: a failure takes back the copies and siblings of its event, and no other
  rule: |
    e_coutput("copy")
    e_split("k")
    e_set("k", ct_int(v("k")))
  input: [{k: "1,x"}, {k: "2"}]
  output: [{k: 2}]
  targets:
    copy: [{k: 2}]
  failures: "input 1: rule:3:12: ct_int"

- name: a branch that is not taken cannot fail
  rule: |
    e_if(v("a"), e_set("b", op_div_true(1, 0)))
    e_set("b", op_if(v("a"), ct_int(res_local("p", "x")), 1))
  input: [{}, {a: 1}]
  output: [{b: 1}]
  failures: op_div_true

- name: a computed pattern that is malformed fails the event
  rule: e_set("a", regex_match("x", op_add("(", "")))
  input: {}
  failures: regex_match

- name: a literal one refuses the rule
  rule: e_set("a", regex_match("x", "("))
  refusal: regex_match

- name: even where it can never run
  rule: e_if(False, e_drop_fields("a", "("))
  refusal: "1:32"

- name: an event that needs too much memory fails alone
  rule: e_set("a", op_mul(v("a"), 600000000))
  input: [{a: ""}, {a: x}, {a: ""}]
  output: [{a: ""}, {a: ""}]
  failures: MiB of memory

- name: topic, source and tags go on the copy only
  rule: 'e_coutput(v("t"), source=7, tags={"a": 1, "b": None})'
  input: {t: x}
  output: {t: x}
  targets:
    x: |
      {"t":"x","__source__":"7","__tag__:a":"1"}

- name: a project and a Logstore come before a name
  rule: e_output("ignored", project="p", logstore=v("l"))
  input: {l: s}
  targets:
    store://p/s: {l: s}

- name: a project needs a Logstore
  rule: e_output(project="p")
  input: {}
  failures: together

- name: the name stands when the Logstore is missing
  rule: e_output("t", project="p", logstore=v("l"))
  input: {a: 1}
  targets:
    t: {a: 1}
