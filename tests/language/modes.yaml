# Write modes tell a missing field from an empty one, and both from text.
input: [{}, {a: ""}, {a: None}, {a: null}]
cases:
  - name: overwrite
    rule: e_set("a", "", mode="overwrite")
    output: [{a: ""}, {a: ""}, {a: ""}, {a: ""}]
  - name: fill
    rule: e_set("a", "x", mode="fill")
    output: [{a: x}, {a: x}, {a: None}, {a: x}]
  - name: add
    rule: e_set("a", "x", mode="add")
    output: [{a: x}, {a: ""}, {a: None}, {a: x}]
  - name: overwrite-auto
    rule: e_set("a", "x", mode="overwrite-auto")
    output: [{a: x}, {a: x}, {a: x}, {a: x}]
  - name: fill-auto
    rule: e_set("a", "x", mode="fill-auto")
    output: [{a: x}, {a: x}, {a: None}, {a: x}]
  - name: add-auto writes no empty value
    rule: e_set("a", "", mode="add-auto")
    output: |
      {}
      {"a":""}
      {"a":"None"}
      {"a":null}
  - name: there is no other
    rule: e_set("a", "x", mode="replace")
    refusal: mode
