find_path(TAUT_ASM_FOLDER asm-tree.jar PATHS /usr/share/java /usr/share/java/objectweb-asm NO_DEFAULT_PATH
	DOC "The folder of asm.jar and asm-tree.jar, 9.1 or later")
if(TARGET taut_jvm_agent AND TAUT_ASM_FOLDER)
	taut_java_agent(bytecodes)
elseif(TARGET taut_jvm_agent)
	message(STATUS "Without libasm-java, there is no taut record --bytecodes")
endif()
