# The INRES initiator, with the inputs and outputs of Fig. 2 in Derderian, Merayo, Hierons and Núñez (2011).
name: INRES initiator
initial: disconnected
variables: {counter: 1, number: 1, olddata: 0}
inputs:
  IDATreq: {data: 0..65535}
  AK: {num: 0..1}
transitions:
  - {id: t0, from: disconnected, input: ICONreq, action: counter = 1, output: CR, to: wait}
  - {id: t1, from: wait, input: CC, action: number = 1, output: ICONconf, to: connected}
  - {id: t2, from: wait, after: 5s, guard: counter < 4, action: counter++, output: CR, to: wait}
  - {id: t3, from: wait, after: 5s, guard: counter >= 4, output: DISind, to: disconnected}
  - {id: t4, from: connected, input: IDATreq, action: counter = 1; olddata = data, output: DT, returns: {number: number, data: olddata}, to: sending}
  - {id: t5, from: sending, input: AK, guard: num == number && number == 0, action: number = 1, to: connected}
  - {id: t6, from: sending, input: AK, guard: num == number && number == 1, action: number = 0, to: connected}
  - {id: t7, from: sending, input: AK, guard: num != number && counter < 4, action: counter++, output: DT, returns: {number: number, data: olddata}, to: sending}
  - {id: t8, from: sending, input: AK, guard: num != number && counter >= 4, output: DISind, to: disconnected}
  - {id: t9, from: sending, after: 5s, guard: counter < 4, action: counter++, output: DT, returns: {number: number, data: olddata}, to: sending}
  - {id: t10, from: sending, after: 5s, guard: counter >= 4, output: DISind, to: disconnected}
  - {id: t11, from: disconnected, input: DR, output: DISind, takes: 0..100ms, to: disconnected}
  - {id: t12, from: wait, input: DR, output: DISind, takes: 0..100ms, to: disconnected}
  - {id: t13, from: connected, input: DR, output: DISind, takes: 0..100ms, to: disconnected}
  - {id: t14, from: sending, input: DR, output: DISind, takes: 0..100ms, to: disconnected}
