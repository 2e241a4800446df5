int shipping(int total);

int main(void) {
    return shipping(10) != 5;
}
