if(TARGET rafter_traffic)
  rafter_test(replay rafter_traffic UNTIMED Sets/Replay)
endif()
