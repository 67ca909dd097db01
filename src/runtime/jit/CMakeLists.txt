# The recorder needs these to read what the agent and the JVM write.
pkg_check_modules(JIT_LIBRARIES QUIET IMPORTED_TARGET GLOBAL expat capstone)
if(TARGET taut_jvm_agent AND JIT_LIBRARIES_FOUND)
	taut_java_agent(jit)
elseif(TARGET taut_jvm_agent)
	message(STATUS "Without libexpat1-dev and libcapstone-dev, nothing is recorded for taut jit")
endif()
