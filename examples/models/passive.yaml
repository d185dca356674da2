# Figure 1 of Andrés, Merayo and Núñez (2010), rebuilt from the examples in that paper. s4 on c is our choice.
name: timed machine
initial: s1
transitions:
  - {from: s1, input: a, output: x, takes: 3, to: s2}
  - {from: s1, input: c, output: x, takes: 4, to: s1}
  - {from: s2, input: a, output: y, takes: 6, to: s2}
  - {from: s2, input: c, output: z, takes: 4, to: s3}
  - {from: s3, input: a, output: y, takes: 2, to: s1}
  - {from: s3, input: c, output: z, takes: 1, to: s4}
  - {from: s4, input: a, output: x, takes: 1, to: s1}
  - {from: s4, input: c, output: x, takes: 4, to: s1}
