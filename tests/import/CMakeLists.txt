rafter_test(import rafter_import rafter_report rafter_store rapidcheck
  UNTIMED Absurd Encodings Import Joins Likwid Ncu Nersc NsightCompute NsightSystems Numbers Operators Pasted
  Perf RealExports Recipes Refusals Rocpd Rocprof RocprofTimes Samples/Layouts Steps Tables Traces Units
  Unknowns Unrecognised)
