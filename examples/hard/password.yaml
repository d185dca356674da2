# A string that must equal one given earlier.
name: sign-up
initial: new
variables: {secret: ""}
inputs:
  register: {password: string}
  login: {password: string}
transitions:
  - {id: weak, from: new, input: register, guard: password.length < 8, output: too_short}
  - {id: register, from: new, guard: password.length >= 8, action: secret = password, output: created, to: out}
  - {id: login, from: out, guard: password == secret, output: welcome, to: in}
  - {id: wrong, from: out, input: login, guard: password != secret, output: denied}
  - {id: logout, from: in, to: out}
