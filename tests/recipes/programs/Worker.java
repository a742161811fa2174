import java.io.File;
import java.util.concurrent.locks.LockSupport;

/** Finishes the work in flight in a shutdown hook. */
public class Worker {
    public static void main(String[] arguments) throws InterruptedException {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            for (int i = 0; i < 6000 && !new File("go").exists(); i++) {
                LockSupport.parkNanos(10_000_000);
            }
            System.out.println("saved");
        }));
        System.out.println("working");
        Thread.sleep(120_000);
    }
}
