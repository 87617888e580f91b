//! The emulator inside a program that forks, or that handles `SIGSEGV` itself.

use crate::{Ran, cuport, folder, ran};

const PROGRAM: &str = r#"
    #include <signal.h>
    #include <stdio.h>
    #include <string>
    #include <sys/wait.h>
    #include <thread>
    #include <unistd.h>
    __global__ void greet(int *p) { printf("kernel\n"); *p = 7; }
    __global__ void spin(int *p) { int x = 1; for (int i = 0; i < 100000; i++) x = x * x + i; *p = x; }
    void caught(int) { _exit(write(1, "caught\n", 7) == 7 ? 5 : 6); }
    int *p;
    int work() {
        int value = 0, error = cudaMalloc(&p, 4);
        if (error) return error;
        greet<<<1, 1>>>(p);
        cudaMemcpy(&value, p, 4, cudaMemcpyDeviceToHost);
        return value;
    }
    int in_child() {
        int status;
        fflush(stdout);
        if (fork() == 0) { alarm(20); exit(work()); }
        wait(&status);
        return WEXITSTATUS(status);
    }
    int main(int, char **argv) {
        std::string mode = argv[1];
        if (mode == "fork-first") printf("child %d\n", in_child());
        if (mode.find("early") == 0) signal(SIGSEGV, caught);
        printf("parent %d\n", work());
        fflush(stdout);
        if (mode == "fork-later") {
            greet<<<1, 1>>>(p);
            printf("child %d\n", in_child());
            cudaDeviceSynchronize();
        }
        if (mode == "fork-busy") {
            std::thread other([] { for (int i = 0; i < 30; i++) spin<<<1, 1>>>(p); });
            for (int i = 0; i < 5; i++) printf("child %d\n", in_child());
            other.join();
        }
        if (mode.find("late-") == 0) signal(SIGSEGV, caught);
        if (mode.find("-device") != mode.npos) return *(volatile int *)p;
        if (mode.find("-null") != mode.npos) return *(volatile int *)8;
    }"#;

#[test]
fn forks_and_handlers_behave_as_the_manual_says() {
    let here = folder(&[("guest.cu", PROGRAM)]);
    let run = |mode: &str| -> Ran {
        ran(cuport().current_dir(&here).args(["run", "--on", "emu", "guest.cu", "--", mode]))
    };
    let parent = "kernel\nparent 7\n";
    assert_eq!(run("fork-first").ended(0, &[]), format!("kernel\nchild 7\n{parent}"));
    assert_eq!(run("fork-later").ended(0, &[]), format!("{parent}child 3\nkernel\n"));
    assert_eq!(run("fork-busy").ended(0, &[]), parent.to_owned() + &"child 3\n".repeat(5));

    assert_eq!(run("early-device").ended(86, &["device-pointer-on-host"]), parent);
    for mode in ["early-null", "late-null", "late-device"] {
        assert_eq!(run(mode).ended(5, &[]), format!("{parent}caught\n"), "{mode}");
    }
}
