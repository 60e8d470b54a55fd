import java.util.stream.IntStream;

// Compiled code, garbage, threads, and null checks that the JVM makes by faulting.
public class Work {
  static int lengthOf(String text) {
    try {
      return text.length();
    } catch (NullPointerException missing) {
      return -1;
    }
  }

  public static void main(String[] words) {
    long sum = IntStream.range(0, 5_000_000).parallel()
        .mapToLong(i -> lengthOf(i % 1_000_003 == 0 ? null : Double.toString(Math.sqrt(i % 999)))).sum();
    System.out.println(sum);
  }
}
