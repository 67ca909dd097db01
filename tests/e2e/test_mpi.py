"""Recording real MPI programs. What the waits mean is in test_messages.py."""

import os
import shutil
import subprocess
from pathlib import Path

from support import TAUT, TIMEOUT_SECONDS, TautCase

SOURCES = Path(__file__).parent / "mpi"
LAUNCHERS = {"mpich": ["mpirun.mpich"],
             "openmpi": ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--mca", "pml", "ob1", "--mca", "btl",
                         "self,vader"]}
TRAFFIC = "select from_rank, to_rank, tag, bytes, received_ns >= sent_ns from transfers order by 1, 3"

LATE = """
#include <mpi.h>
#include <unistd.h>
__attribute__((noinline)) void dawdle(void) { usleep(300000); __asm__ volatile(""); }
int run(void) {
    int rank, word = 7;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) { dawdle(); MPI_Send(&word, 1, MPI_INT, 1, 0, MPI_COMM_WORLD); }
    if (rank == 1) MPI_Recv(&word, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return word - 7;
}
int main(void) { return run(); }
"""
# Half of the requests end two at a time, and half fifty at a time.
BRIEF = """
#include <mpi.h>
int main(void) {
    static char out[8], in[25][8];
    MPI_Request requests[50];
    MPI_Status statuses[50];
    MPI_Init(0, 0);
    for (int tag = 0, count = 0; tag < 2500; tag++) {
        MPI_Irecv(in[count / 2], 8, MPI_CHAR, 0, tag, MPI_COMM_WORLD, &requests[count]);
        MPI_Isend(out, tag % 9, MPI_CHAR, 0, tag, MPI_COMM_WORLD, &requests[count + 1]);
        count += 2;
        if (tag < 1250 || count == 50) { MPI_Waitall(count, requests, statuses); count = 0; }
    }
    MPI_Finalize();
}
"""
OPENER = """
#include <dlfcn.h>
int main(void) { return ((int (*)(void))dlsym(dlopen("./late.so", RTLD_NOW | RTLD_LOCAL), "run"))(); }
"""
OTHER_MPI = """
int PMPI_Init(int *count, char ***words) { return 41; }
int MPI_Init(int *count, char ***words) { return PMPI_Init(count, words) + 1; }
"""


class Mpi(TautCase):
    def run_command(self, *command):
        result = subprocess.run(list(map(str, command)), cwd=self.folder, capture_output=True, text=True,
                                stdin=subprocess.DEVNULL, timeout=TIMEOUT_SECONDS)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result

    def build(self, compiler, source, name="program", *flags):
        if not shutil.which(compiler):
            self.skipTest(f"needs {compiler}")
        self.run_command(compiler, "-O1", "-g", source, "-o", name, *flags)

    def rows(self, query, trace="run.taut"):
        return self.taut_json("sql", trace, query)["rows"]

    def test_every_kind_of_call_under_either_way_of_starting(self):
        sizes = [(1, 4), (2, 8), (3, 12), (4, 16), (4, 16), (5, 4), (6, 4), (7, 4)]
        expected = [[rank, (rank + 1) % 3, tag, size, 1] for rank in range(3) for tag, size in sizes]
        for name, launcher in LAUNCHERS.items():
            self.build(f"mpicc.{name}", SOURCES / "calls.c", "program", "-pthread")
            commands = {name: [*launcher, "-n", 3, TAUT, "record", "-o", name, "--"]}
            if name == "mpich":
                commands["run.taut"] = [TAUT, "record", "--sampler", "timer", "--", *launcher, "-n", 3]
            for trace, command in commands.items():
                with self.subTest(trace):
                    self.assertEqual(self.run_command(*command, "./program").stdout.count("done"), 3)
                    self.assertEqual(self.rows(TRAFFIC, trace), expected)
                    self.assertNotIn("hydra", str(self.rows("select command from threads", trace)))
                    answer = self.taut_json("messages", trace)
                    self.assertEqual((answer["rank_count"], answer["collectives"]), (3, 6))
                    self.assertLessEqual({wait["state"] for wait in answer["waits"]},
                                         {"late sender", "late receiver", "collective"})
        self.assertEqual(sorted(os.listdir(self.folder / "mpich")), [f"rank-{rank}.taut" for rank in range(3)])

        shutil.copy(self.folder / "openmpi/rank-1.taut", self.folder / "mpich")
        self.assert_fails(["report", "mpich"], 1, "mixes runs", "rank-1.taut")
        (self.folder / "mpich/rank-1.taut").unlink()
        self.assertIn("rank 1 of 3 is missing", self.taut("report", "mpich").stderr)

    def test_the_corners_of_the_standard(self):
        for name, launcher in LAUNCHERS.items():
            with self.subTest(name):
                self.build(f"mpicc.{name}", SOURCES / "corners.c")
                self.taut("record", "--", *launcher, "-n", 2, "./program")
                self.assertEqual(self.rows(TRAFFIC), [[0, 1, tag, 8 if tag < 5 else 4, 1] for tag in range(1, 15)])
                waits = self.taut_json("messages")["waits"]
                self.assertNotIn("unrecorded", [wait["state"] for wait in waits])
                self.assertLessEqual({"MPI_Improbe", "MPI_Request_get_status"},
                                     {wait["routine"] for wait in waits if wait["state"] == "late sender"})
                self.taut("record", "--", *launcher, "-n", 1, "./program", "session")

    def test_brief_calls_take_one_record_for_each_operation(self):
        self.build("mpicc.mpich", self.write("brief.c", BRIEF))
        for options in [], ["--sampler", "timer"]:
            with self.subTest(options):
                self.taut("record", *options, "--", "mpirun.mpich", "-n", 1, "./program")
                self.assertGreater(self.taut("dump").stdout.count(" message_act "), 5000)
                self.assertEqual(self.rows("select count(distinct tag), sum(bytes = tag % 9), sum(received_ns >= sent_ns) from transfers"),
                                 [[2500] * 3])
                calls = {row["name"]: row["calls"] for row in self.taut_json("messages")["routines"]}
                self.assertEqual([calls[f"MPI_{name}"] for name in ("Irecv", "Isend", "Waitall")], [2500, 2500, 50 + 1250])

    def test_each_fortran_call_is_recorded_once(self):
        for name, launcher in LAUNCHERS.items():
            with self.subTest(name):
                self.build(f"mpif90.{name}", SOURCES / "bindings.f90")
                self.taut("record", "--", *launcher, "-n", 2, "./program")
                self.assertEqual(self.rows(TRAFFIC), [[0, 1, tag, 4, 1] for tag in (1, 2, 3)])
                answer = self.taut_json("messages")
                self.assertEqual({row["name"][4:]: row["calls"] for row in answer["routines"]},
                                 dict(Init=2, Finalize=2, Allreduce=6, Send=1, Recv=1, Isend=1, Irecv=2, Wait=1, Ssend=1,
                                      Waitany=2, Waitall=2))
                self.assertLessEqual({wait["function"] for wait in answer["waits"]}, {"with_header", "with_module", "bindings"})

    def assert_blames_dawdle(self, trace):
        answer = self.taut_json("messages", trace)
        cause = answer["causes"][0]
        self.assertEqual((answer["messages"], cause["function"], cause["rank"]), (1, "dawdle", 0))
        self.assertEqual([answer["waits"][0][key] for key in ("state", "routine", "function")], ["late sender", "MPI_Recv", "run"])
        self.assertEqual(self.rows(TRAFFIC, trace), [[0, 1, 0, 4, 1]])

    def test_a_library_that_comes_by_dlopen(self):
        self.build("mpicc.mpich", self.write("late.c", LATE), "late.so", "-shared", "-fPIC")
        self.taut("record", "--", "mpirun.mpich", "-n", 2, self.compile(OPENER, "-ldl"))
        self.assert_blames_dawdle("run.taut")

    def test_ranks_in_time_namespaces(self):
        ahead = ["unshare", "--user", "--map-root-user", "--time", "--fork", "--monotonic", "5"]
        if subprocess.run([*ahead, "true"], capture_output=True).returncode:
            self.skipTest("this machine refuses time namespaces")
        self.build("mpicc.mpich", self.write("late.c", LATE))
        record = [TAUT, "record", "-o", "ranks", "--", "./program"]
        self.run_command("mpirun.mpich", "-genv", "UCX_TLS", "self,sysv", "-n", 1, *ahead, *record, ":", "-n", 1, *record)
        self.assert_blames_dawdle("ranks")

    def test_a_library_without_wrappers_is_left_alone(self):
        self.compile(OTHER_MPI, "-shared", "-fPIC", "-Wl,-soname,libothermpi.so", name="libothermpi.so")
        program = self.compile("int MPI_Init(int *, char ***); int main(void) { return MPI_Init(0, 0); }",
                               f"-L{self.folder}", "-lothermpi", f"-Wl,-rpath,{self.folder}")
        self.taut("record", "--", "env", "PMI_RANK=0", "PMI_SIZE=1", program, status=42)
        self.assertRegex(self.taut("report").stderr, "libothermpi.so is an MPI library .* -DTAUT_MPI_COMPILERS=")

    def test_other_programs_find_no_mpi(self):
        program = self.compile("__attribute__((weak)) int MPI_Init(void); int main(void) { return MPI_Init != 0; }", "-fPIC")
        self.taut("record", "--", program)
