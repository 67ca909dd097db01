<hotspot_log time_ms='1'>
<tty>
<writer thread='1'/>
<nmethod compile_id='1' compiler='c2' level='4' size='600' address='0x1000' method='A f (I)I' stamp='0.010'/>
<uncommon_trap reason='unstable_if' compile_id='1' stamp='0.020'>
<jvms bci='3' method='A f (I)I'/>
</uncommon_trap>
<dependency_failed/>
<make_not_entrant compile_id='1' stamp='0.020'/>
</tty>
<task compile_id='1' method='A f (I)I' stamp='0.005'>
<type id='1' name='int'/>
<klass id='2' name='[LA;'/>
<method id='3' holder='2' name='f' return='1' arguments='1 2'/>
<parse method='3'>
<bc code='182' bci='5'/>
<call method='3' count='9' receiver='2' receiver_count='3'/>
<inline_fail reason='virtual call'/>
</parse>
<eliminate_allocation type='2'>
<jvms bci='0' method='3'/>
</eliminate_allocation>
<failure reason='none'/>
<task_done success='1' nmsize='88' stamp='0.010'/>
</task>
