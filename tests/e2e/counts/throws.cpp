// Exceptions that skip frames, and virtual calls.
static volatile int sink;

struct Shape {
	virtual int sides() const = 0;
};
struct Square : Shape {
	int sides() const override
	{
		return 4;
	}
};
struct Triangle : Shape {
	int sides() const override
	{
		return 3;
	}
};

static void inner(int n)
{
	if (n % 2)
		throw n;
}

static void outer(int n)
{
	inner(n);
	sink = n;
}

static void after()
{
	sink = 0;
}

int main()
{
	Square square;
	Triangle triangle;
	const Shape *volatile shapes[] = { &square, &triangle };
	for (volatile int i = 0; i < 6; i = i + 1) {
		try {
			outer(i);
		} catch (int) {
		}
		after();
		sink = shapes[i % 2]->sides();
	}
}
