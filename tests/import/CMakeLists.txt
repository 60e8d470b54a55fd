rafter_test(import rafter_import rafter_report rafter_store rapidcheck
  UNTIMED Absurd Encodings Likwid NsightCompute NsightSystems Pasted Perf RealExports
  RocprofTimes Traces Units Unrecognised)
