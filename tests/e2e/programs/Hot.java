public class Hot {
    static long grind(long value) {
        for (int round = 0; round < 1000; round++)
            value = value * 31 + (value >>> 7);
        return value;
    }

    public static void main(String[] arguments) {
        long value = 1;
        for (int round = 0; round < 50000; round++)
            value += grind(value);
        System.out.println(value);
    }
}
