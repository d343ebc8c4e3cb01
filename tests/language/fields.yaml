# Reading, writing, removing and renaming fields. Events given as NDJSON are compared byte for byte.
- name: the event can name the field and the mode
  rule: e_set(v("k"), v(v("from")), mode=v("m"))
  input: [{k: x, from: m, m: add}, {k: "", from: m, m: add}, {m: add}]
  output: [{k: x, from: m, m: add, x: add}, {k: "", from: m, m: add}, {m: add}]

- name: the event can give the pattern
  rule: e_drop_fields(v("p"))
  input: [{p: a., ab: 1}, {p: p, ab: 1}]
  output: [{p: a.}, {ab: 1}]

- name: a name is escaped in JSON
  rule: e_set('a"\n', 1)
  input: {}
  output: '{"a\"\n":"1"}'

- name: __time__ takes seconds
  rule: e_set(F_TIME, v("t"))
  input: [{t: 12.5}, {t: "12."}]
  output: [{t: 12.5, __time__: 12.5}]
  failures: Unix seconds

- name: __time__ is checked under a computed name too
  rule: e_set(v("k"), -1)
  input: {k: __time__}
  failures: Unix seconds

- name: __time__ is not checked when nothing is written
  rule: e_set(F_TIME, "soon", mode="add")
  input: {__time__: 1}
  output: {__time__: 1}

- name: a renamed field keeps its JSON
  rule: e_rename("a", "x", "b", "y", "c.*", "z")
  input: '{"a":2.50,"b":[1, {}],"c1":null,"d":12345678901234567891}'
  output: '{"x":2.50,"y":[1, {}],"z":null,"d":12345678901234567891}'

- name: and its escapes, even after it was read
  rule: e_set("b", v("a")); e_rename("a", "c")
  input: '{"a":"\u00e9\n"}'
  output: '{"c":"\u00e9\n","b":"é\n"}'

- name: a rename never makes a key twice
  rule: e_rename("a.", "b")
  input: |
    {"a1":1,"a2":2}
    {"a1":1,"b":2}
    {"b":null,"a1":1}
    {"a1":null,"a2":2}
  output: |
    {"b":1,"a2":2}
    {"a1":1,"b":2}
    {"b":1}
    {"a1":null,"b":2}

- name: renames go pair after pair
  rule: e_rename("a", "b", "b", "c"); e_set("a", 1)
  input: {a: 0}
  output: '{"c":0,"a":"1"}'

- name: a pattern must match the whole name
  rule: e_drop_fields("a.b")
  input: &names '{"a.b":1,"axb":2,"a.bc":null,"__tag__:t":3}'
  output: '{"a.bc":null,"__tag__:t":3}'

- name: regex=False takes plain names
  rule: e_drop_fields(["a.b", "a.bc"], regex=False)
  input: *names
  output: '{"axb":2,"__tag__:t":3}'

- name: F_META keeps tags
  rule: e_keep_fields(F_META, "axb")
  input: *names
  output: '{"axb":2,"__tag__:t":3}'

- name: an event with no fields is still delivered
  rule: e_keep_fields("none")
  input: *names
  output: "{}"
