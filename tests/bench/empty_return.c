/* Lets objects built with -minstrument-return=call run under uftrace, which has no such hook. */
void __return__(void);

void __return__(void)
{
}
