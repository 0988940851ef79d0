CFLAGS += -O2
CXXFLAGS += -O2 -fPIC -fvisibility=hidden

app: app.o libwords.a libshapes.so
	$(CC) $(LDFLAGS) -o $@ app.o -L. -lwords -lshapes -Wl,-rpath,'$$ORIGIN'

libwords.a: words.o
	$(AR) rcs $@ $^

libshapes.so: shapes.o
	$(CXX) $(LDFLAGS) -shared -o $@ $^

check: app
	./app
	cd / && '$(CURDIR)/app'

# RECIPE
