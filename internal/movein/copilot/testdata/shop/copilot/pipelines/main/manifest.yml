name: main
version: 1
stages: [{name: test}, {name: prod}]
