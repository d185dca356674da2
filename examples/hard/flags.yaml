# 40 independent flags make 10^12 configurations, and `launch` needs one of them.
name: checklist
initial: checking
variables: {
  f1: false, f2: false, f3: false, f4: false, f5: false, f6: false, f7: false, f8: false, f9: false,
  f10: false, f11: false, f12: false, f13: false, f14: false, f15: false, f16: false, f17: false, f18: false,
  f19: false, f20: false, f21: false, f22: false, f23: false, f24: false, f25: false, f26: false, f27: false,
  f28: false, f29: false, f30: false, f31: false, f32: false, f33: false, f34: false, f35: false, f36: false,
  f37: false, f38: false, f39: false, f40: false
  }
transitions:
  - {id: tick1, from: checking, guard: "!f1", action: f1 = true}
  - {id: clear1, from: checking, guard: f1, action: f1 = false}
  - {id: tick2, from: checking, guard: "!f2", action: f2 = true}
  - {id: clear2, from: checking, guard: f2, action: f2 = false}
  - {id: tick3, from: checking, guard: "!f3", action: f3 = true}
  - {id: clear3, from: checking, guard: f3, action: f3 = false}
  - {id: tick4, from: checking, guard: "!f4", action: f4 = true}
  - {id: clear4, from: checking, guard: f4, action: f4 = false}
  - {id: tick5, from: checking, guard: "!f5", action: f5 = true}
  - {id: clear5, from: checking, guard: f5, action: f5 = false}
  - {id: tick6, from: checking, guard: "!f6", action: f6 = true}
  - {id: clear6, from: checking, guard: f6, action: f6 = false}
  - {id: tick7, from: checking, guard: "!f7", action: f7 = true}
  - {id: clear7, from: checking, guard: f7, action: f7 = false}
  - {id: tick8, from: checking, guard: "!f8", action: f8 = true}
  - {id: clear8, from: checking, guard: f8, action: f8 = false}
  - {id: tick9, from: checking, guard: "!f9", action: f9 = true}
  - {id: clear9, from: checking, guard: f9, action: f9 = false}
  - {id: tick10, from: checking, guard: "!f10", action: f10 = true}
  - {id: clear10, from: checking, guard: f10, action: f10 = false}
  - {id: tick11, from: checking, guard: "!f11", action: f11 = true}
  - {id: clear11, from: checking, guard: f11, action: f11 = false}
  - {id: tick12, from: checking, guard: "!f12", action: f12 = true}
  - {id: clear12, from: checking, guard: f12, action: f12 = false}
  - {id: tick13, from: checking, guard: "!f13", action: f13 = true}
  - {id: clear13, from: checking, guard: f13, action: f13 = false}
  - {id: tick14, from: checking, guard: "!f14", action: f14 = true}
  - {id: clear14, from: checking, guard: f14, action: f14 = false}
  - {id: tick15, from: checking, guard: "!f15", action: f15 = true}
  - {id: clear15, from: checking, guard: f15, action: f15 = false}
  - {id: tick16, from: checking, guard: "!f16", action: f16 = true}
  - {id: clear16, from: checking, guard: f16, action: f16 = false}
  - {id: tick17, from: checking, guard: "!f17", action: f17 = true}
  - {id: clear17, from: checking, guard: f17, action: f17 = false}
  - {id: tick18, from: checking, guard: "!f18", action: f18 = true}
  - {id: clear18, from: checking, guard: f18, action: f18 = false}
  - {id: tick19, from: checking, guard: "!f19", action: f19 = true}
  - {id: clear19, from: checking, guard: f19, action: f19 = false}
  - {id: tick20, from: checking, guard: "!f20", action: f20 = true}
  - {id: clear20, from: checking, guard: f20, action: f20 = false}
  - {id: tick21, from: checking, guard: "!f21", action: f21 = true}
  - {id: clear21, from: checking, guard: f21, action: f21 = false}
  - {id: tick22, from: checking, guard: "!f22", action: f22 = true}
  - {id: clear22, from: checking, guard: f22, action: f22 = false}
  - {id: tick23, from: checking, guard: "!f23", action: f23 = true}
  - {id: clear23, from: checking, guard: f23, action: f23 = false}
  - {id: tick24, from: checking, guard: "!f24", action: f24 = true}
  - {id: clear24, from: checking, guard: f24, action: f24 = false}
  - {id: tick25, from: checking, guard: "!f25", action: f25 = true}
  - {id: clear25, from: checking, guard: f25, action: f25 = false}
  - {id: tick26, from: checking, guard: "!f26", action: f26 = true}
  - {id: clear26, from: checking, guard: f26, action: f26 = false}
  - {id: tick27, from: checking, guard: "!f27", action: f27 = true}
  - {id: clear27, from: checking, guard: f27, action: f27 = false}
  - {id: tick28, from: checking, guard: "!f28", action: f28 = true}
  - {id: clear28, from: checking, guard: f28, action: f28 = false}
  - {id: tick29, from: checking, guard: "!f29", action: f29 = true}
  - {id: clear29, from: checking, guard: f29, action: f29 = false}
  - {id: tick30, from: checking, guard: "!f30", action: f30 = true}
  - {id: clear30, from: checking, guard: f30, action: f30 = false}
  - {id: tick31, from: checking, guard: "!f31", action: f31 = true}
  - {id: clear31, from: checking, guard: f31, action: f31 = false}
  - {id: tick32, from: checking, guard: "!f32", action: f32 = true}
  - {id: clear32, from: checking, guard: f32, action: f32 = false}
  - {id: tick33, from: checking, guard: "!f33", action: f33 = true}
  - {id: clear33, from: checking, guard: f33, action: f33 = false}
  - {id: tick34, from: checking, guard: "!f34", action: f34 = true}
  - {id: clear34, from: checking, guard: f34, action: f34 = false}
  - {id: tick35, from: checking, guard: "!f35", action: f35 = true}
  - {id: clear35, from: checking, guard: f35, action: f35 = false}
  - {id: tick36, from: checking, guard: "!f36", action: f36 = true}
  - {id: clear36, from: checking, guard: f36, action: f36 = false}
  - {id: tick37, from: checking, guard: "!f37", action: f37 = true}
  - {id: clear37, from: checking, guard: f37, action: f37 = false}
  - {id: tick38, from: checking, guard: "!f38", action: f38 = true}
  - {id: clear38, from: checking, guard: f38, action: f38 = false}
  - {id: tick39, from: checking, guard: "!f39", action: f39 = true}
  - {id: clear39, from: checking, guard: f39, action: f39 = false}
  - {id: tick40, from: checking, guard: "!f40", action: f40 = true}
  - {id: clear40, from: checking, guard: f40, action: f40 = false}
  - id: launch
    from: checking
    to: flying
    guard: >
      f1 && f2 && f3 && f4 && f5 && f6 && f7 && f8 && f9 && f10 && f11 && f12 && f13 && f14 && f15 && f16 &&
      f17 && f18 && f19 && f20 && f21 && f22 && f23 && f24 && f25 && f26 && f27 && f28 && f29 && f30 && f31 &&
      f32 && f33 && f34 && f35 && f36 && f37 && f38 && f39 && f40
  - {id: land, from: flying, to: checking}
